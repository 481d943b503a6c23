/* The electric potential of a cloud of charges, on a plane below it. Ordinary C: nothing here
 * mentions a GPU. */
#include <math.h>
#include <stdio.h>

enum { SIDE = 1024, CHARGES = 2048 };

struct charge {
    double x, y, z, q;
};

static struct charge charges[CHARGES];
static double potential[SIDE][SIDE];

static double uniform(void)
{
    static unsigned seed = 1;
    seed = seed * 1664525 + 1013904223;
    return seed / 4294967296.0;
}

static void place_charges(void)
{
    for (int c = 0; c < CHARGES; c++) {
        charges[c].x = SIDE * uniform();
        charges[c].y = SIDE * uniform();
        charges[c].z = 1 + 100 * uniform();
        charges[c].q = c % 2 ? 1 : -1;
    }
}

static void map_potential(void)
{
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            double sum = 0;
            for (int c = 0; c < CHARGES; c++) {
                double dx = charges[c].x - x, dy = charges[c].y - y, dz = charges[c].z;
                sum += charges[c].q / sqrt(dx * dx + dy * dy + dz * dz);
            }
            potential[y][x] = sum;
        }
}

int main(void)
{
    place_charges();
    map_potential();

    double squares = 0;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            squares += potential[y][x] * potential[y][x];
    printf("centre %.17g, root mean square %.17g\n", potential[SIDE / 2][SIDE / 2],
           sqrt(squares) / SIDE);
    return 0;
}
