// fp=libm allows the device's functions, but not a reordered sum.
// { dg-plugin-args fp=libm }
#include <math.h>

double total(int n, const double *x)
{
    double sum = 0;
    for (int i = 0; i < n; i++) // { dg-optimized "'sum' is folded in order" }
        sum += exp(x[i]);
    return sum;
}

// The scratch array is no obstacle, so the remark names the sum.
double beside_scratch(int n, int width, const double *x, double *y)
{
    double room[8], sum = 0;
    for (int i = 0; i < n; i++) { // { dg-missed {'sum' is a floating-point reduction.*fp=fast} }
        y[i] = 0;
        for (int j = 0; j < n; j++) {
            for (int k = 0; k < width; k++)
                room[k] = x[i + k] - x[j + k];
            for (int k = 0; k < width; k++)
                y[i] += room[width - 1 - k];
            sum += x[i] * x[j];
        }
    }
    return sum;
}
