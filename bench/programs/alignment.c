/* The Needleman-Wunsch score table of two sequences. Arguments: length. */
#include "bench.h"

enum { MATCH = 2, MISMATCH = -1, GAP = -2 };

static int max(int a, int b)
{
    return a > b ? a : b;
}

static void score_cell(int n, const unsigned char *a, const unsigned char *b, int *score, int i,
                       int j)
{
    int width = n + 1;
    int paired = score[(i - 1) * width + j - 1] + (a[i - 1] == b[j - 1] ? MATCH : MISMATCH);
    int gapped = max(score[(i - 1) * width + j], score[i * width + j - 1]) + GAP;
    score[i * width + j] = max(paired, gapped);
}

static void align(int n, const unsigned char *a, const unsigned char *b, int *score)
{
    for (int i = 0; i <= n; i++)
        score[i] = i * GAP;
    for (int i = 1; i <= n; i++)
        score[i * (n + 1)] = i * GAP;
#ifndef _OPENMP
    for (int i = 1; i <= n; i++)
        for (int j = 1; j <= n; j++)
            score_cell(n, a, b, score, i, j);
#else
    /* No pragma parallelises the loops above: sweep anti-diagonals of tiles. */
    enum { TILE = 256 };
    int tiles = (n + TILE - 1) / TILE;
    for (int wave = 0; wave < 2 * tiles - 1; wave++) {
        int first = max(0, wave - tiles + 1);
#pragma omp parallel for
        for (int row = first; row <= wave - first; row++) {
            int top = row * TILE, left = (wave - row) * TILE;
            for (int i = top + 1; i <= top + TILE && i <= n; i++)
                for (int j = left + 1; j <= left + TILE && j <= n; j++)
                    score_cell(n, a, b, score, i, j);
        }
    }
#endif
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 12000);
    size_t cells = (size_t)(n + 1) * (n + 1);
    unsigned char *a = bench_allocate(n, sizeof *a);
    unsigned char *b = bench_allocate(n, sizeof *b);
    int *score = bench_allocate(cells, sizeof *score);
    bench_fill_bytes(a, n, 1, 0, 3);
    bench_fill_bytes(b, n, 2, 0, 3);
    do {
        bench_start();
        align(n, a, b, score);
    } while (bench_repeat());
    bench_print_checksum("scores", score, cells * sizeof *score);
    free(a);
    free(b);
    free(score);
    return 0;
}
