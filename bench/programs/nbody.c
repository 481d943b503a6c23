/* Gravitating bodies: all-pairs forces, then a leapfrog step. Arguments: bodies, steps. */
#include "bench.h"

#include <math.h>

#define SOFTENING 1e-4
#define DT 1e-6

struct body {
    double x, y, z, mass;
};

struct velocity {
    double x, y, z;
};

static void accelerate(int n, const struct body *body, struct velocity *v)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        double ax = 0, ay = 0, az = 0;
        for (int j = 0; j < n; j++) {
            double dx = body[j].x - body[i].x;
            double dy = body[j].y - body[i].y;
            double dz = body[j].z - body[i].z;
            double r2 = dx * dx + dy * dy + dz * dz + SOFTENING;
            double pull = body[j].mass / (r2 * sqrt(r2));
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        v[i].x += ax * DT;
        v[i].y += ay * DT;
        v[i].z += az * DT;
    }
}

static void simulate(int n, int steps, struct body *body, struct velocity *v)
{
    for (int t = 0; t < steps; t++) {
        accelerate(n, body, v);
#pragma omp parallel for
        for (int i = 0; i < n; i++) {
            body[i].x += v[i].x * DT;
            body[i].y += v[i].y * DT;
            body[i].z += v[i].z * DT;
        }
    }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 16384);
    int steps = bench_size(argc, argv, 2, 100);
    struct body *body = bench_allocate(n, sizeof *body);
    struct velocity *v = bench_allocate(n, sizeof *v);
    do {
        bench_fill_doubles((double *)body, (size_t)n * 4, 1, 0, 1);
        bench_fill_doubles((double *)v, (size_t)n * 3, 2, -1, 1);
        bench_start();
        simulate(n, steps, body, v);
    } while (bench_repeat());
    bench_print_checksum("bodies", body, n * sizeof *body);
    bench_print_checksum("velocities", v, n * sizeof *v);
    free(body);
    free(v);
    return 0;
}
