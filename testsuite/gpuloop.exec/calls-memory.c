// memset and memcpy of rows run in the kernel, unless one row feeds the next.
#include "test.h"
#include <string.h>

enum { N = 101, M = 23 };

OPAQUE static void pad(int n, size_t m, const float *in, float *out)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        memcpy(&out[i * (m + 4)], &in[i * m], m * sizeof *in);
        memset(&out[i * (m + 4) + m], 0, 4 * sizeof *out);
    }
}

OPAQUE static void stripes(int n, size_t m, unsigned char *image)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        memset(image + i * m, i * 5, m - 1);
}

OPAQUE static void repeat(int n, float rows[][M])
{
    for (int i = 1; i < n; i++) // { dg-serial }
        memcpy(rows[i], rows[i - 1], sizeof rows[i]);
}

int main(void)
{
    static float in[N][M], out[N * (M + 4)];
    static unsigned char image[N * M];
    fill_floats(in[0], N * M, -1, 1);
    fill_floats(out, N * (M + 4), -1, 1);
    pad(N, M, in[0], out);
    stripes(N, M, image);
    repeat(N, in);
    print_checksum("in", in, sizeof in);
    print_checksum("out", out, sizeof out);
    print_checksum("image", image, sizeof image);
    return 0;
}
