// A quotient is rounded before it is added, even where the divisor is a power of two.
#include "test.h"

#include <float.h>

enum { N = 500 };

static double wide[N];
static float narrow[N];

// Half of an odd number of the least denormals is a tie, which a fused operation would not round.
OPAQUE static void halve(double *x, float *y)
{
    for (int i = 0; i < N; i++) { // { dg-offload }
        double own = x[i];
        float other = y[i];
        x[i] = own / 2 + own;
        y[i] = other / -4 + other;
        for (int k = 1; k < 3; k++) {
            x[i] += own / (1 << k);
            y[i] += other / (float)(2 * k);
        }
    }
}

int main(void)
{
    for (volatile int i = 0; i < N; i++) {
        wide[i] = i * DBL_TRUE_MIN;
        narrow[i] = (float)i * FLT_TRUE_MIN;
    }
    halve(wide, narrow);
    print_checksum("wide", wide, sizeof wide);
    print_checksum("narrow", narrow, sizeof narrow);
    return 0;
}
