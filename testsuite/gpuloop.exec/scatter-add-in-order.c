// Floating-point additions at data-dependent places keep their order, and so their bits: rows,
// computed bins, conditions, mixed widths, and counts beside the sums. A loop that also reads
// those elements stays on the host.
#include "test.h"

enum { POINTS = 3001, CLUSTERS = 13, DIMS = 5, BINS = 40 };

OPAQUE static void cluster(int n, int dims, const float *x, const float *centre, float *sum,
                           int *members)
{
    // { dg-optimized "the host makes its scattered floating-point additions" }
    for (int i = 0; i < n; i++) { // { dg-offload }
        int best = 0;
        float least = 1e30F;
        for (int c = 0; c < CLUSTERS; c++) {
            float distance = 0;
            for (int j = 0; j < dims; j++)
                distance += (x[i * dims + j] - centre[c * dims + j]) * x[i * dims + j];
            if (distance < least) {
                least = distance;
                best = c;
            }
        }
        members[best]++;
        for (int j = 0; j < dims; j++)
            sum[best * dims + j] += x[i * dims + j];
    }
}

struct cell {
    double charge;
    float heat;
    int hits;
};

OPAQUE static void deposit(int n, const double *position, struct cell *cells)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        int at = (int)position[i];
        double share = position[i] - at;
        cells[at].charge += 1 - share;
        cells[at + 1].charge -= share;
        if (share > 0.3) {
            cells[at].heat += share * share;
            cells[at].hits -= 2;
        }
    }
}

OPAQUE static void spread(int n, const double *position, double *bins)
{
    for (int i = 0; i < n; i++) // { dg-serial } { dg-reason overlap }
        bins[(int)position[i]] += position[i] / 1024;
}

int main(void)
{
    static float x[POINTS * DIMS], centre[CLUSTERS * DIMS];
    static struct {
        int members[CLUSTERS];
        float sum[CLUSTERS * DIMS];
    } beside;
    static double position[POINTS];
    static struct cell cells[BINS + 1];
    fill_floats(x, (size_t)POINTS * DIMS, -1, 1);
    fill_floats(centre, (size_t)CLUSTERS * DIMS, -1, 1);
    fill_doubles(position, POINTS, 0, BINS - 0.01);
    for (int round = 0; round < 2; round++) {
        cluster(POINTS, DIMS, x, centre, beside.sum, beside.members);
        print_checksum("clusters", &beside, sizeof beside);
    }
    deposit(POINTS, position, cells);
    print_checksum("cells", cells, sizeof cells);
    spread(POINTS, position, position + POINTS - 2L * BINS);
    print_checksum("position", position, sizeof position);
    return 0;
}
