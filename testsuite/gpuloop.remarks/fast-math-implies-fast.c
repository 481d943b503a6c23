// -ffast-math allows the device's libm and tree sums without a plugin argument.
// { dg-levels "-O2 -ffast-math" -Ofast }
#include <math.h>

double total(int n, const double *x)
{
    double sum = 0;
    for (int i = 0; i < n; i++) // { dg-optimized "'sum' is a tree reduction" }
        sum += exp(x[i]);
    return sum;
}
