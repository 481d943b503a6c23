// Transposes go through local memory, and stencils and filters take several points at once.
// { dg-levels -O2 } { dg-env GPULOOP_SCHEDULE=1 }
#include "test.h"

enum { MOST = 140, CELLS = 3 * MOST * MOST };

static _Alignas(16) float in[CELLS], out[CELLS], weights[25];
static _Alignas(16) unsigned char bytes[CELLS];

OPAQUE static void transpose(int rows, int columns)
{
    for (int n = 0; n < 3; n++) // { dg-schedule ^transpose } { dg-offload }
        for (int i = 0; i < rows; i++)
            for (int j = 0; j < columns; j++)
                out[(n * columns + j) * rows + i] +=
                    in[(n * rows + i) * columns + j] * (float)bytes[i * columns + j];
}

OPAQUE static void symmetrise(int n)
{
    for (int i = 0; i < n; i++) // { dg-schedule ^transpose } { dg-offload }
        for (int j = 0; j < i; j++)
            out[i * n + j] = in[i * n + j] + in[j * n + i];
}

OPAQUE static void smooth(int rows, int columns)
{
    for (int i = 1; i < rows - 1; i++) // { dg-schedule ^points } { dg-offload }
        for (int j = 0; j < columns; j++)
            out[i * columns + j] += in[(i - 1) * columns + j] - in[(i + 1) * columns + j];
}

OPAQUE static void filter(int rows, int columns, int width)
{
    for (int i = 0; i < rows; i++) // { dg-schedule window } { dg-offload }
        for (int j = 0; j < columns; j++)
            for (int u = 0; u < width; u++)
                for (int v = 0; v < width; v++)
                    out[i * columns + j] += in[(i + u) * MOST + j + v] * weights[u * width + v];
}

OPAQUE static void widen(int n, const unsigned char *from, float *to)
{
    for (int i = 0; i < n; i++) // { dg-schedule ^vectors } { dg-offload }
        to[i] = to[i] * in[i + 1] + (float)from[i];
}

OPAQUE static unsigned last_largest(int n, const float *values)
{
    unsigned where = 0, sum = 0;
    float top = -1;
    for (int i = 0; i < n; i++) { // { dg-offload }
        sum += bytes[i];
        if (values[i] >= top) {
            top = values[i];
            where = (unsigned)i;
        }
    }
    return sum ^ where;
}

int main(void)
{
    static const int sizes[][3] = {{133, 70, 3}, {64, 128, 3}, {1, 65, 5}, {9, 0, 3}};
    fill_floats(in, CELLS, -1, 1);
    fill_floats(weights, 25, -1, 1);
    fill_bytes(bytes, sizeof bytes);
    for (size_t s = 0; s < sizeof sizes / sizeof *sizes; s++) {
        symmetrise(sizes[s][0]);
        transpose(sizes[s][0], sizes[s][1]);
        smooth(sizes[s][0], sizes[s][1]);
        filter(sizes[s][0], sizes[s][1], sizes[s][2]);
        widen(37 * sizes[s][0], bytes + (s == 1), out + (s == 2));
        print_checksum("out", out, sizeof out);
        printf("%u\n", last_largest(37 * sizes[s][0], out + (s == 1)));
    }
    return 0;
}
