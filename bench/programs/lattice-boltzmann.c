/* Flow past obstacles on a periodic D2Q9 lattice: stream, bounce back, collide.
 * Arguments: n, steps. */
#include "bench.h"

#define OMEGA 1.2F

enum { Q = 9, SOLID_ONE_IN = 50 };

static const int cx[Q] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
static const int cy[Q] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const int opposite[Q] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
static const float weight[Q] = {4.F / 9,  1.F / 9,  1.F / 9,  1.F / 9, 1.F / 9,
                                1.F / 36, 1.F / 36, 1.F / 36, 1.F / 36};

static void step(int n, const unsigned char *fluid, const float *in, float *out)
{
#pragma omp parallel for
    for (int y = 0; y < n; y++)
        for (int x = 0; x < n; x++) {
            float f[Q];
            float density = 0, ux = 0, uy = 0;
            for (int q = 0; q < Q; q++) {
                f[q] = in[(q * n + (y - cy[q] + n) % n) * n + (x - cx[q] + n) % n];
                density += f[q];
                ux += f[q] * (float)cx[q];
                uy += f[q] * (float)cy[q];
            }
            ux /= density;
            uy /= density;
            for (int q = 0; q < Q; q++) {
                float cu = 3 * ((float)cx[q] * ux + (float)cy[q] * uy);
                float equilibrium =
                    weight[q] * density * (1 + cu + 0.5F * cu * cu - 1.5F * (ux * ux + uy * uy));
                out[(q * n + y) * n + x] =
                    fluid[y * n + x] ? f[q] + OMEGA * (equilibrium - f[q]) : f[opposite[q]];
            }
        }
}

static float *simulate(int n, int steps, const unsigned char *fluid, float *f, float *next)
{
    for (int t = 0; t < steps; t++) {
        step(n, fluid, f, next);
        float *old = f;
        f = next;
        next = old;
    }
    return f;
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 2000);
    int steps = bench_size(argc, argv, 2, 100);
    size_t cells = (size_t)n * n;
    unsigned char *fluid = bench_allocate(cells, sizeof *fluid);
    float *a = bench_allocate(Q * cells, sizeof *a);
    float *b = bench_allocate(Q * cells, sizeof *b);
    const float *result = NULL;
    bench_fill_bytes(fluid, cells, 1, 0, SOLID_ONE_IN - 1);
    do {
        for (int q = 0; q < Q; q++) {
            double mean = weight[q] * (1 + 0.1 * cx[q]);
            bench_fill_floats(a + q * cells, cells, 2 + q, 0.99 * mean, 1.01 * mean);
        }
        bench_start();
        result = simulate(n, steps, fluid, a, b);
    } while (bench_repeat());
    bench_print_checksum("populations", result, Q * cells * sizeof *result);
    free(fluid);
    free(a);
    free(b);
    return 0;
}
