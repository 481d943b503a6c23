// An array that a region fills and the program then frees never crosses the bus.
// One array is 160,000 bytes. { dg-max-bytes 340000 }
#include "test.h"

enum { N = 20000 };

OPAQUE static void mirror(int n, double *x)
{
    double *squares = malloc((size_t)n * sizeof *squares);
    if (!squares)
        abort();
    for (int i = 0; i < n; i++) // { dg-offload }
        squares[i] = x[i] * x[i];
    for (int i = 0; i < n; i++) // { dg-offload }
        x[i] = squares[n - 1 - i];
    free(squares);
}

int main(void)
{
    static double x[N];
    fill_doubles(x, N, -1, 1);
    mirror(N, x);
    print_checksum("x", x, sizeof x);
    return 0;
}
