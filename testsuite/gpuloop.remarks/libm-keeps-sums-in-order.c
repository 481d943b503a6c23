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
