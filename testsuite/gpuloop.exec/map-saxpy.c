// A map over two arrays runs in one launch, and each array crosses the bus at most once each way.
// { dg-max-kernels 1 } { dg-max-bytes 150000 }
#include "test.h"

enum { N = 10007 };

OPAQUE static void saxpy(int n, float a, const float *x, float *y)
{
    for (int i = 0; i < n; i++) // { dg-offload } { dg-reason forced }
        y[i] = a * x[i] + y[i];
}

int main(void)
{
    static float x[N], y[N];
    fill_floats(x, N, -1, 1);
    fill_floats(y, N, -1, 1);
    saxpy(N, 1.7F, x, y);
    print_checksum("y", y, sizeof y);
    return 0;
}
