// Division and the exact functions of libm give the host's bits, for denormals and zeros too.
#include "test.h"
#include <math.h>

enum { N = 1039, RESULTS = 12 };

OPAQUE static void doubles(int n, const double *x, double out[][RESULTS])
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        double a = x[i], b = x[i + 1];
        out[i][0] = sqrt(fabs(a));
        out[i][1] = floor(a);
        out[i][2] = ceil(a);
        out[i][3] = trunc(a);
        out[i][4] = round(a);
        out[i][5] = rint(a);
        out[i][6] = fmin(a, b);
        out[i][7] = fmax(a, b);
        out[i][8] = fma(a, b, -a * b);
        out[i][9] = copysign(a, b);
        out[i][10] = fmod(a, 0.7);
        out[i][11] = a * b + a / 3;
    }
}

OPAQUE static void floats(int n, float *x)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        x[i] = x[i] / (sqrtf(fabsf(x[i])) + 1.1F) + floorf(x[i]) * 0.3F;
}

OPAQUE static void sines(int n, double *x)
{
    for (int i = 0; i < n; i++) // { dg-serial }
        x[i] = sin(x[i]);
}

int main(void)
{
    static double x[N + 1] = {-0.0, 2.5, -0.5, 0.49999999999999994, 0x1p-1060, 3.5, 0x1p60},
                        out[N][RESULTS];
    static float y[N] = {0x1p-140F, -0.0F};
    fill_doubles(x + 7, N - 6, -50, 50);
    fill_floats(y + 2, N - 2, -50, 50);
    doubles(N, x, out);
    floats(N, y);
    sines(N, x);
    print_checksum("out", out, sizeof out);
    print_checksum("x", x, sizeof x);
    print_checksum("y", y, sizeof y);
    return 0;
}
