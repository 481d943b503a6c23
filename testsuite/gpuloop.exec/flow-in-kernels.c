// Kernels hold switches, jumps and loops that depend on data, under names that OpenCL reserves.
// { dg-levels -O0 -O2 "-O3 -g" }
#include "test.h"

enum { N = 1033 };

OPAQUE static void classify(int n, const int *global, int *local)
{
    for (int kernel = 0; kernel < n; kernel++) { // { dg-offload }
        int half = global[kernel] / 2;
        switch (global[kernel] % 9) {
        case 0:
            continue;
        case 1:
        case 2:
            half += 100;
            // fall through
        case 5:
            half *= 3;
            break;
        default:
            half = -half;
        }
        local[kernel] = half;
    }
}

OPAQUE static void escape(int n, int *steps)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        double c = -2.1 + 2.5 * i / n, x = 0, y = 0;
        int k = 0;
        while (k < 200) {
            double next = x * x - y * y + c;
            y = 2 * x * y + 0.3;
            x = next;
            if (x * x + y * y > 4)
                break;
            k++;
        }
        steps[i] = k;
    }
}

OPAQUE static void two_squares(int n, int *root)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        int a;
        for (a = 0; a * a <= i; a++)
            for (int b = 0; b <= a; b++)
                if (a * a + b * b == i)
                    goto found;
        a = -1;
    found:
        root[i] = a;
    }
}

int main(void)
{
    static int in[N], out[3][N];
    fill_ints(in, N, -50, 999);
    classify(N, in, out[0]);
    escape(N, out[1]);
    two_squares(N, out[2]);
    print_checksum("out", out, sizeof out);
    return 0;
}
