// Where products may be fused, doubles go to a device's matrix units, or else to ordinary tiles.
// Small integers make every order of rounding exact.
// { dg-levels -O2 } { dg-plugin-args fp=fast } { dg-env GPULOOP_SCHEDULE=1 }
#include "test.h"

enum { MOST = 200, CELLS = MOST * MOST };

static int seeds[2 * CELLS];
static double a[CELLS], b[CELLS], c[CELLS];

OPAQUE static void subtract(int rows, int columns, int depth, double alpha)
{
    for (int i = 0; i < rows; i++) // { dg-schedule ^(matrix-units|tile) } { dg-offload }
        for (int k = 0; k < depth; k++)
            for (int j = 0; j < columns; j++)
                c[i * columns + j] -= alpha * a[i * depth + k] * b[k * columns + j];
}

int main(void)
{
    fill_ints(seeds, sizeof seeds / sizeof *seeds, -9, 9);
    for (int k = 0; k < CELLS; k++) {
        a[k] = seeds[k];
        b[k] = seeds[CELLS + k];
    }
    if (!is_simulated())
        subtract(200, 131, 70, 2);
    subtract(3, 200, 16, -3);
    print_checksum("c", c, sizeof c);
    return 0;
}
