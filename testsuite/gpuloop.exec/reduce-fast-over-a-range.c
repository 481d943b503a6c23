// Under fp=fast a sum is a tree, the same in every run, and a bare range moves only its result.
// { dg-plugin-args fp=fast } { dg-tolerance 1e-10 } { dg-max-bytes 8000 }
#include "test.h"
#include <math.h>

OPAQUE static double integral(double from, double to, long n)
{
    double sum = 0, step = (to - from) / n;
    for (long i = 0; i < n; i++) // { dg-offload }
        sum += exp(sin(from + (i + 0.5) * step));
    return sum * step;
}

OPAQUE static double stepping(double to, double step)
{
    double sum = 0;
    for (double x = 0; x < to; x += step) // { dg-serial }
        sum += x * x;
    return sum;
}

int main(void)
{
    double first = integral(0, 3, 300007), second = integral(0, 3, 300007);
    printf("%.17g %s %.17g\n", first, first == second ? "same" : "different", stepping(1, 1e-4));
    return 0;
}
