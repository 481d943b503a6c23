// A loop that reads what the previous iteration wrote stays serial.
#include "test.h"

enum { N = 10007 };

OPAQUE static void smooth(int n, float a, const float *x, float *y)
{
    for (int i = 1; i < n; i++) // { dg-serial }
        y[i] = a * y[i - 1] + x[i];
}

int main(void)
{
    static float x[N], y[N];
    fill_floats(x, N, -1, 1);
    smooth(N, 0.7F, x, y);
    print_checksum("y", y, sizeof y);
    return 0;
}
