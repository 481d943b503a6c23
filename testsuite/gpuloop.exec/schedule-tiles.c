// Contractions in any loop order and layout are tiled, and keep their bits at the tiles' edges.
// { dg-levels -O2 } { dg-env GPULOOP_SCHEDULE=1 }
#include "test.h"

#include <math.h>

enum { MOST = 150, CELLS = 3 * MOST * MOST };

static double a[CELLS], b[CELLS], c[CELLS];
static float x[CELLS], y[CELLS], z[CELLS];
static int near[CELLS], far[CELLS];

OPAQUE static void scaled(int rows, int columns, int depth, double alpha)
{
    for (int k = 0; k < depth; k++)       // { dg-schedule ^tile }
        for (int j = 0; j < columns; j++) // { dg-offload }
            for (int i = 0; i < rows; i++)
                c[i * columns + j] -= alpha * a[k * rows + i] * b[j * depth + k];
}

OPAQUE static void batched(int rows, int columns, int depth)
{
    for (int n = 0; n < 3; n++) // { dg-schedule ^tile } { dg-offload }
        for (int i = 0; i < rows; i++)
            for (int j = 0; j < columns; j++) {
                float sum = y[j];
                for (int k = 0; k < depth; k++)
                    sum += x[(n * rows + i) * depth + k] * y[(n * depth + k) * columns + j];
                z[(n * rows + i) * columns + j] = sum > 0 ? sum : 0;
            }
}

OPAQUE static void min_plus(int rows, int columns, int depth)
{
    for (int i = 0; i < rows; i++) // { dg-schedule ^tile } { dg-offload }
        for (int j = 0; j < columns; j++) {
            int best = 1 << 20, via = -1;
            for (int k = 0; k < depth; k++)
                if (near[i * depth + k] + near[k * columns + j] < best) {
                    best = near[i * depth + k] + near[k * columns + j];
                    via = k;
                }
            far[i * columns + j] = best * 256 + via;
        }
}

OPAQUE static void triangles(int n)
{
    for (int i = 0; i < n; i++) // { dg-schedule ^tile } { dg-offload }
        for (int j = 0; j <= i; j++) {
            double sum = 1;
            for (int k = j; k <= i; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

// Points past the edge would take the root of what no real point has.
OPAQUE static void roots(int rows, int columns, int depth)
{
    for (int i = 0; i < rows; i++) // { dg-schedule ^tile } { dg-offload }
        for (int j = 0; j < columns; j++) {
            double sum = 0, own = a[i];
            for (int k = 0; k < depth; k++)
                sum += sqrt(a[i * depth + k] * b[j * depth + k] + own + (rows - i) + 1);
            c[i * columns + j] = sum;
        }
}

OPAQUE static void nothing_shared(int rows, int columns)
{
    for (int i = 0; i < rows; i++) // { dg-schedule {^(?!.*tile).} } { dg-offload }
        for (int j = 0; j < columns; j++) {
            double sum = 0;
            for (int k = 0; k < 3; k++)
                sum += a[(k * rows + i) * columns + j] * b[k * columns + j];
            c[i * columns + j] = sum;
        }
}

static void show(void)
{
    print_checksum("c", c, sizeof c);
    print_checksum("z", z, sizeof z);
    print_checksum("far", far, sizeof far);
}

int main(void)
{
    static const int sizes[][3] = {{150, 131, 37}, {128, 128, 32}, {1, 70, 150}, {20, 9, 35},
                                   {65, 1, 1},     {9, 9, 0},      {9, 0, 9}};
    fill_doubles(a, CELLS, -1, 1);
    fill_doubles(b, CELLS, -1, 1);
    fill_floats(x, CELLS, -1, 1);
    fill_floats(y, CELLS, -1, 1);
    fill_ints(near, CELLS, 0, 1000);
    for (size_t s = is_simulated() ? 3 : 0; s < sizeof sizes / sizeof *sizes; s++) {
        const int rows = sizes[s][0], columns = sizes[s][1], depth = sizes[s][2];
        scaled(rows, columns, depth, 0.3);
        batched(rows, columns, depth);
        min_plus(rows, columns, depth);
        show();
        triangles(rows);
        show();
        roots(rows, columns, depth);
        show();
        nothing_shared(rows, columns);
        show();
    }
    return 0;
}
