// Offset pointers, flat loops that decode their index, and clamped or periodic subscripts work.
#include "test.h"

enum { W = 43, H = 31 };

OPAQUE static void halo(int w, int h, const double *in, double *out)
{
    for (int y = 0; y < h; y++)     // { dg-offload }
        for (int x = 0; x < w; x++) // { dg-offload }
            out[y * w + x] =
                in[(y - 1) * (w + 2) + x] - in[y * (w + 2) + x - 1] + in[(y + 1) * (w + 2) + x + 1];
}

OPAQUE static void flat_transpose(int w, int h, const double *in, double *out)
{
    for (int i = 0; i < w * h; i++) // { dg-offload }
        out[i % w * h + i / w] = in[i];
}

OPAQUE static void edges(int n, const double *in, double *out)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        int right = i + 2 < n ? i + 2 : n - 1;
        out[i] = in[(i + n - 1) % n] - in[right];
    }
}

OPAQUE static void periodic_in_place(int n, double *a)
{
    for (int i = 0; i < n; i++) // { dg-serial }
        a[i] = 0.5 * a[(i + n - 1) % n] + 1;
}

int main(void)
{
    static double in[(W + 2) * (H + 2)], out[3][W * H];
    fill_doubles(in, (W + 2) * (H + 2), -1, 1);
    halo(W, H, in + W + 3, out[0]);
    flat_transpose(W, H, in, out[1]);
    edges(W * H, in, out[2]);
    periodic_in_place(W * H, out[2]);
    print_checksum("out", out, sizeof out);
    return 0;
}
