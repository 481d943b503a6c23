/* Monte Carlo transport through a mixture: each particle has a seed of its own, and at each
 * collision searches for its energy and follows indices into large tables.
 * Arguments: particles, species, points in each species' table. */
#include "bench.h"

#include <stdint.h>

enum { COLLISIONS = 24, MATERIALS = 8, CHANNELS = 3, KNOTS_PER_POINT = 32 };

struct point {
    double energy, section[CHANNELS];
};

struct material {
    int first, count; /* in `ingredients` */
};

struct tables {
    int species, points, knots;
    double *knot_energy;  /* ascending */
    int *point_below;     /* by knot and species */
    struct point *tables; /* by species and point, ascending */
    struct material materials[MATERIALS];
    int *ingredients;
};

static uint64_t scrambled(uint64_t x)
{
    x = (x ^ (x >> 31)) * 0x9fb21c651e98df25U;
    x = (x ^ (x >> 29)) * 0xd6e8feb86659fd93U;
    return x ^ (x >> 32);
}

static double uniform(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(*seed >> 11) * 0x1p-53;
}

static int knot_below(const struct tables *t, double energy)
{
    int lo = 0, hi = t->knots;
    while (hi - lo > 1) {
        int middle = lo + (hi - lo) / 2;
        if (t->knot_energy[middle] <= energy)
            lo = middle;
        else
            hi = middle;
    }
    return lo;
}

static void add_species(const struct tables *t, int knot, int species, double energy, double *sums)
{
    const struct point *below =
        t->tables + (long)species * t->points + t->point_below[(long)knot * t->species + species];
    double share = (energy - below[0].energy) / (below[1].energy - below[0].energy);
    for (int c = 0; c < CHANNELS; c++)
        sums[c] += below[0].section[c] + share * (below[1].section[c] - below[0].section[c]);
}

/* Returns how many of its collisions were of the first kind. */
static int follow(const struct tables *t, uint64_t seed)
{
    int scattered = 0;
    for (int collision = 0; collision < COLLISIONS; collision++) {
        double energy = uniform(&seed), sums[CHANNELS] = {0};
        struct material material = t->materials[(int)(uniform(&seed) * MATERIALS)];
        int knot = knot_below(t, energy);
        for (int k = 0; k < material.count; k++)
            add_species(t, knot, t->ingredients[material.first + k], energy, sums);
        if (uniform(&seed) * (sums[0] + sums[1] + sums[2]) < sums[0]) {
            scattered++;
            seed = scrambled(seed);
        }
    }
    return scattered;
}

static void transport(const struct tables *t, int particles, unsigned char *scatterings)
{
#pragma omp parallel for schedule(dynamic, 256)
    for (int p = 0; p < particles; p++)
        scatterings[p] = (unsigned char)follow(t, scrambled((uint64_t)p + 1));
}

/* Point k of each table lies somewhere in the k-th of equal steps, so indices need no search. */
static void fill_tables(struct tables *t)
{
    unsigned long long seed = 1;
    for (long k = 0; k < (long)t->species * t->points; k++) {
        t->tables[k].energy =
            ((double)(k % t->points) + bench_random(&seed, -0.4, 0.4)) / (t->points - 1);
        for (int c = 0; c < CHANNELS; c++)
            t->tables[k].section[c] = bench_random(&seed, 1, 2);
    }
#pragma gpuloop off
    for (int knot = 0; knot < t->knots; knot++) {
        double energy = t->knot_energy[knot] = (knot + bench_random(&seed, 0, 0.9)) / t->knots;
        int near = (int)(energy * (t->points - 1) + 0.5);
        for (int s = 0; s < t->species; s++) {
            int below = near - (t->tables[(long)s * t->points + near].energy > energy);
            below = below < 0 ? 0 : below;
            t->point_below[(long)knot * t->species + s] =
                below > t->points - 2 ? t->points - 2 : below;
        }
    }
    for (int m = 0; m < MATERIALS; m++) {
        t->materials[m] = (struct material){m * t->species, 1 + (t->species - 1) / (m + 1)};
        for (int k = 0; k < t->species; k++)
            t->ingredients[m * t->species + k] = (int)bench_random(&seed, 0, t->species - 0.5);
    }
}

int main(int argc, char **argv)
{
    int particles = bench_size(argc, argv, 1, 4000000);
    struct tables t = {.species = bench_size(argc, argv, 2, 256),
                       .points = 1 + bench_size(argc, argv, 3, 32768)};
    t.knots = KNOTS_PER_POINT * t.points;
    t.knot_energy = bench_allocate(t.knots, sizeof *t.knot_energy);
    t.point_below = bench_allocate((size_t)t.knots * t.species, sizeof *t.point_below);
    t.tables = bench_allocate((size_t)t.species * t.points, sizeof *t.tables);
    t.ingredients = bench_allocate((size_t)MATERIALS * t.species, sizeof *t.ingredients);
    unsigned char *scatterings = bench_allocate(particles, 1);
    fill_tables(&t);
    do {
        bench_start();
        transport(&t, particles, scatterings);
    } while (bench_repeat());
    bench_print_checksum("scatterings", scatterings, particles);
    return 0;
}
