// Where the outermost loop carries a dependence and the next does not, threads divide that one.
#include "test.h"
#include <math.h>

enum { ROWS = 37, COLUMNS = 601 };

OPAQUE static void column_sums(int rows, int columns, const double *a, const double *x, double *y)
{
    for (int i = 0; i < rows; i++) // { dg-threads }
        for (int j = 0; j < columns; j++)
            y[j] += a[i * columns + j] * x[i];
}

OPAQUE static void product(int n, const double *a, const double *b, double *c)
{
    for (int k = 0; k < n; k++) // { dg-threads }
        for (int j = 0; j < n; j++)
            for (int i = 0; i < n; i++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
}

OPAQUE static void smooth_downwards(int rows, int columns, double *a)
{
    for (int i = 1; i < rows; i++) // { dg-threads }
        for (int j = columns - 1; j >= 0; j -= 2)
            a[i * columns + j] += a[(i - 1) * columns + j] / 3;
}

OPAQUE static void tested_last(int rows, int columns, const double *a, double *y)
{
    for (int i = 0; i < rows; i++) { // { dg-threads }
        int j = 0;
        do
            y[j] = y[j] / 2 + a[i * columns + j];
        while (++j < columns);
    }
}

// Its bands would not stay where they are.
OPAQUE static void triangle(int rows, int columns, const double *a, double *y)
{
    for (int i = 0; i < rows; i++) // { dg-one-thread }
        for (int j = 0; j < columns - 9 * i; j++)
            y[j] = y[j] / 2 + a[i * columns + j];
}

OPAQUE static void diagonal(int rows, int columns, double *a)
{
    for (int i = 1; i < rows; i++) // { dg-one-thread }
        for (int j = 1; j < columns; j++)
            a[i * columns + j] += a[(i - 1) * columns + j - 1] / 3;
}

// Only its third loop is free of dependences.
OPAQUE static void planes(int rows, int columns, const double *a, double *y)
{
    for (int i = 0; i < rows; i++) // { dg-one-thread }
        for (int k = 0; k < rows; k++)
            for (int j = 0; j < columns; j++)
                y[j] = y[j] / 2 + a[k * columns + j] * a[i];
}

OPAQUE static void roots(int rows, int columns, const double *a, double *y)
{
    for (int i = 0; i < rows; i++) // { dg-one-thread }
        for (int j = 0; j < columns; j++)
            y[j] = y[j] / 2 + sqrt(a[i * columns + j] + 9);
}

// Three iterations would leave most threads idle.
OPAQUE static void colours(int pixels, const double *a, double *image)
{
    for (int colour = 0; colour < 3; colour++) // { dg-threads }
        for (int i = 0; i < pixels; i++) {
            int steps = 0;
            for (double x = 2 + a[i] * a[i] + colour; x < 1000; x *= x)
                steps++;
            image[3 * i + colour] = steps;
        }
}

int main(void)
{
    static double a[ROWS * COLUMNS], b[ROWS * COLUMNS], c[ROWS * COLUMNS], y[COLUMNS];
    fill_doubles(a, ROWS * COLUMNS, -1, 1);
    fill_doubles(b, ROWS * COLUMNS, -1, 1);
    for (int columns = 1; columns <= COLUMNS; columns += columns < 5 ? 1 : 149) {
        column_sums(ROWS, columns, a, b, y);
        tested_last(ROWS, columns, a, y);
        triangle(ROWS, columns, a, y);
        planes(ROWS, columns, a, y);
        roots(ROWS, columns, a, y);
        print_checksum("y", y, sizeof y);
        smooth_downwards(ROWS, columns, b);
        diagonal(ROWS, columns, b);
        print_checksum("b", b, sizeof b);
    }
    column_sums(ROWS, COLUMNS, a, y, y);
    print_checksum("y", y, sizeof y);
    colours(COLUMNS, a, b);
    product(ROWS, a, b, c);
    print_checksum("c", c, sizeof c);
    return 0;
}
