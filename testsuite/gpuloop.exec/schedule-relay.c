// Rows that are folded in order get helpers for their terms, and keep their bits.
// { dg-levels -O2 } { dg-env GPULOOP_SCHEDULE=1 }
#include "test.h"

#include <errno.h>
#include <math.h>

enum { MOST = 300, CELLS = MOST * MOST };

static double a[CELLS], x[4 * MOST], y[4 * MOST];
static float grid[CELLS];

OPAQUE static void by_rows(int rows, int columns)
{
    for (int i = 0; i < rows; i++) { // { dg-schedule ^relay } { dg-offload }
        y[i] *= 0.5;
        for (int j = 0; j < columns; j++)
            y[i] += a[i * columns + j] * x[j];
    }
}

OPAQUE static void by_columns(int rows, int columns)
{
    for (int i = 0; i < rows; i++)        // { dg-schedule ^relay }
        for (int j = 0; j < columns; j++) // { dg-offload }
            y[j] += a[i * columns + j] * x[i];
}

OPAQUE static void pairs(int n, double offset)
{
    for (int i = 0; i < n; i++) { // { dg-schedule ^relay } { dg-offload }
        double own = x[2 * i], pull = 0, nearest = 9;
        for (int j = 0; j < i; j++) {
            double dx = x[2 * j] - own, dy = x[2 * j + 1] - x[2 * i + 1];
            double r = sqrt(dx * dx + dy * dy + offset);
            if (r > 0.1)
                pull += dx / (r * r * r);
            nearest = r < nearest ? r : nearest;
        }
        y[2 * i] = pull;
        y[2 * i + 1] = nearest == nearest ? nearest : 0;
    }
}

OPAQUE static void by_components(int n)
{
    for (int i = 0; i < n; i++) // { dg-schedule ^relay } { dg-offload }
        for (int j = 0; j < n; j++) {
            double apart[3], square = 0.01;
            for (int k = 0; k < 3; k++) {
                apart[k] = x[3 * j + k] - x[3 * i + k];
                square += apart[k] * apart[k];
            }
            for (int k = 0; k < 3; k++)
                y[3 * i + k] += apart[k] / square;
        }
}

// Each loop needs a scalar from the one before, and the last its stores too.
OPAQUE static void normalise(int rows, int columns)
{
    for (int i = 0; i < rows; i++) { // { dg-schedule ^relay } { dg-offload }
        float *row = grid + i * columns, top = 0, sum = 1;
        for (int j = 0; j < columns; j++)
            top = row[j] > top ? row[j] : top;
        for (int j = 0; j < columns; j++) {
            row[j] = (row[j] - top) * (row[j] - top);
            sum += row[j];
        }
        for (int j = columns - 1; j >= 0; j--)
            row[j] /= sum;
    }
}

// The store needs the running sum, and the load after it needs the store.
OPAQUE static void running(int rows, int columns, int shift)
{
    for (int i = 0; i < rows; i++) { // { dg-schedule ^relay } { dg-offload }
        float sum = 0;
        for (int j = 0; j < columns; j++) {
            sum += (float)(a[i * columns + j] / (2 + x[j]) / (3 + x[j + 1]));
            if (j % 4 == shift)
                grid[i * columns + j] = sum;
            sum -= grid[i * columns + j] * 0.5F;
        }
    }
}

OPAQUE static void steps_meet(int rows, int columns)
{
    for (int i = 0; i < rows; i++) // { dg-schedule {^(?!.*relay).} } { dg-offload }
        for (int j = 2; j < columns; j++)
            a[i * columns + j] = 0.25 * (a[i * columns + j - 2] + a[i * columns + j]);
}

static void show(void)
{
    print_checksum("a", a, sizeof a);
    print_checksum("y", y, sizeof y);
    print_checksum("grid", grid, sizeof grid);
}

int main(void)
{
    static const int sizes[][2] = {{300, 299}, {32, 256}, {1, 65}, {33, 1}, {5, 0}};
    fill_doubles(a, CELLS, -1, 1);
    fill_doubles(x, sizeof x / sizeof *x, -1, 1);
    fill_floats(grid, CELLS, -1, 1);
    for (size_t s = is_simulated() ? 1 : 0; s < sizeof sizes / sizeof *sizes; s++) {
        const int rows = sizes[s][0], columns = sizes[s][1];
        by_rows(rows, columns);
        by_columns(rows, columns);
        by_components(rows);
        normalise(rows, columns);
        show();
        pairs(rows, 1e-3);
        running(rows, columns, 1);
        steps_meet(rows, columns);
        show();
    }
    errno = 0;
    pairs(MOST, -1e-3);
    printf("errno %d\n", errno);
    return 0;
}
