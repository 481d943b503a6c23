// Arrays that a pragma promises cross the bus once, however many unseen calls come between the
// loops: by a variable's name, a field's, through a call, and with data-dependent subscripts.
// A neighbour that a table's window reaches into is not promised, and its changes count.
// { dg-env GPULOOP_WATCH=off } { dg-max-bytes 2200000 }
#include "test.h"

enum { ROWS = 256, COLUMNS = 512, ENTRIES = 100000, ROUNDS = 6 };

struct model {
    const float *weights;
};

static void multiply(const float *w, const float *x, float *y)
{
    for (int i = 0; i < ROWS; i++) { // { dg-offload }
        float sum = 0;
        for (int j = 0; j < COLUMNS; j++)
            sum += w[i * COLUMNS + j] * x[j];
        y[i] = sum;
    }
}

OPAQUE static void layers(const struct model *model, int count, const float *x, float *y)
{
#pragma gpuloop unchanged(weights)
    for (int l = 0; l < count; l++)
        multiply(model->weights + (long)l * ROWS * COLUMNS, l ? y : x, y + (long)l * COLUMNS);
}

OPAQUE static void look_up(const float *table, const float *x, float *y)
{
#pragma gpuloop unchanged(table)
    for (unsigned i = 0; i < COLUMNS; i++) // { dg-offload }
        y[i] = x[i] + table[(int)(x[i] * (ENTRIES - 1))];
}

int main(void)
{
    static float weights[2 * ROWS * COLUMNS], y[2 * COLUMNS];
    static struct {
        float table[ENTRIES], x[COLUMNS];
    } both;
    fill_floats(weights, 2 * (size_t)ROWS * COLUMNS, -1, 1);
    fill_floats(both.table, ENTRIES, -1, 1);
    for (int round = 0; round < ROUNDS; round++) {
        fill_floats(both.x, COLUMNS, 0, 1);
        look_up(both.table, both.x, y);
        print_checksum("looked up", y, sizeof y);
        layers(&(struct model){weights}, 2, both.x, y);
        print_checksum("layers", y, sizeof y);
    }
    return 0;
}
