/* Heat spreads through a plate whose rows are divided among MPI ranks. Each rank keeps HALO rows of
 * its neighbours', so that it can take HALO steps on its device between exchanges.
 *
 * usage: mpirun -n RANKS halo [WIDTH] */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { HALO = 16, EXCHANGES = 8, DEFAULT_WIDTH = 4096, MAX_WIDTH = 16384 };

static void relax(int rows, int width, const double *from, double *to)
{
    for (int y = 1; y < rows - 1; y++)
        for (int x = 1; x < width - 1; x++)
            to[y * width + x] = 0.25 * (from[(y - 1) * width + x] + from[(y + 1) * width + x] +
                                        from[y * width + x - 1] + from[y * width + x + 1]);
}

/* Each step spoils one more row of each halo, and none of the rank's own. */
static void advance(int rows, int width, double *plate, double *spare)
{
    for (int step = 0; step < HALO; step += 2) {
        relax(rows, width, plate, spare);
        relax(rows, width, spare, plate);
    }
}

/* The ranks form a ring. */
static void exchange(int rank, int ranks, int rows, int width, double *plate)
{
    int above = (rank + ranks - 1) % ranks, below = (rank + 1) % ranks, count = HALO * width;
    double *end = plate + (size_t)rows * width;
    MPI_Sendrecv(plate + count, count, MPI_DOUBLE, above, 0, end - count, count, MPI_DOUBLE, below,
                 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(end - count - count, count, MPI_DOUBLE, below, 1, plate, count, MPI_DOUBLE, above,
                 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank = 0, ranks = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    long asked = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_WIDTH;
    int width = asked > 0 && asked <= MAX_WIDTH ? (int)asked : 0;
    int own_rows = width / ranks, rows = own_rows + 2 * HALO;
    size_t points = (size_t)rows * width;
    double *plate = own_rows >= HALO ? calloc(2 * points, sizeof *plate) : NULL;
    if (!plate) {
        (void)fprintf(stderr, "halo: the width must be from %d to %d, and fit in memory\n",
                      HALO * ranks, MAX_WIDTH);
        return MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    for (int y = 0; y < own_rows; y++)
        for (int x = 1; x < width - 1; x++)
            plate[(y + HALO) * width + x] = (rank * own_rows + y) * x % 100;

    for (int k = 0; k < EXCHANGES; k++) {
        exchange(rank, ranks, rows, width, plate);
        advance(rows, width, plate, plate + points);
    }

    double own_hottest = 0, hottest = 0;
    for (int i = HALO * width; i < (HALO + own_rows) * width; i++)
        own_hottest = plate[i] > own_hottest ? plate[i] : own_hottest;
    MPI_Reduce(&own_hottest, &hottest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("hottest point %.17g\n", hottest);
    free(plate);
    return MPI_Finalize();
}
