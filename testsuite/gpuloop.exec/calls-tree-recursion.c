// Recursion of any shape runs in a kernel: mutual, branching, from a loop, and with a seed or a
// struct passed by address. One that goes deeper than the stack, or has effects, runs on the host.
#include "test.h"

enum { N = 500 };

struct ray {
    double from, along;
};

static double next_random(unsigned *seed)
{
    *seed = *seed * 1664525 + 1013904223;
    return (*seed >> 8) * 0x1p-24;
}

static struct ray trace(const struct ray *ray, int depth, unsigned *seed);

static struct ray shade(const struct ray *ray, int depth, unsigned *seed)
{
    struct ray sum = {ray->from * 0.3, next_random(seed)};
    if (sum.along < 0.6) {
        struct ray reflected = {ray->from + ray->along, -ray->along};
        sum.from += trace(&reflected, depth + 1, seed).from / 3;
    }
    if (next_random(seed) < 0.7) {
        struct ray seen = trace(&(struct ray){sum.from, ray->along / 1.5}, depth + 1, seed);
        sum = (struct ray){sum.from - seen.along, sum.along * seen.from};
    }
    return sum;
}

static struct ray trace(const struct ray *ray, int depth, unsigned *seed)
{
    return depth == 9 ? *ray : shade(ray, depth, seed);
}

static int placements(int size, int row, unsigned columns, unsigned left, unsigned right)
{
    int count = row == size;
    for (int column = 0; column < size && row < size; column++)
        if (!((columns | left | right) >> column & 1))
            count += placements(size, row + 1, columns | 1U << column, (left | 1U << column) << 1,
                                (right | 1U << column) >> 1);
    return count;
}

static void blend(const float *in, int levels, float *out)
{
    float half[3], first[3], second[3];
    for (int k = 0; k < 3; k++)
        out[k] = half[k] = in[(k + levels) % 3] / 2 + 1;
    if (!levels)
        return;
    blend(half, levels - 1, first);
    blend(first, levels / 2, second);
    for (int k = 0; k < 3; k++)
        out[k] += first[k] * second[2 - k];
}

OPAQUE static void render(int n, const double *in, double *out)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        unsigned seed = i;
        float colour[3] = {(float)in[i], 1, 2}, blended[3];
        blend(colour, i % 5, blended);
        out[i] = trace(&(struct ray){in[i], 1}, 0, &seed).from + placements(i % 7, 0, 0, 0, 0) +
                 blended[i % 3];
        out[i] += seed % 16;
    }
}

// Its loops leave a position, a sum and whether they broke off, all of which its calls need.
static double probed(const double *in, int from, int depth)
{
    double sum = 0;
    int at = from;
    for (; at < from + 7; at++) {
        if (in[at % N] > 0.8)
            goto found;
        sum += in[at % N];
    }
    sum = -sum;
found:
    if (depth == 5)
        return sum;
    double first = probed(in, at + 1, depth + 1);
    for (int k = 0; first > 0 && k < at % 9; k++)
        first = first / 3 + in[k];
    return sum + first * probed(in, first > 0.3 ? at * 3 % N : from + 2, depth + 1) + at;
}

OPAQUE static void with_loops(int n, const double *in, double *out)
{
    for (int i = 0; i < n; i++) // { dg-offload } { dg-threads }
        out[i] = probed(in, i, 0);
}

static long lopsided(int k)
{
    return k < 2 ? k : (lopsided(k - 1) * 3 + lopsided(k % 2)) % 1000003;
}

OPAQUE static void too_deep(int n, double *out)
{
    for (int i = 0; i < n; i++) // { dg-serial } { dg-reason fault }
        out[i] = (double)lopsided(i);
}

static int visits;

static int counted(int k)
{
    visits = visits * 3 % 1001 + k;
    return k < 2 ? visits : counted(k - 1) ^ counted(k - 2);
}

OPAQUE static void with_effects(int n, double *out)
{
    for (int i = 0; i < n; i++) // { dg-serial }
        out[i] = counted(i % 6);
}

int main(void)
{
    static double in[N], out[N];
    fill_doubles(in, N, -1, 1);
    render(N, in, out);
    print_checksum("rendered", out, sizeof out);
    with_loops(N, in, out);
    print_checksum("probed", out, sizeof out);
    too_deep(N, out);
    print_checksum("deep", out, sizeof out);
    with_effects(N, out);
    print_checksum("effects", out, sizeof out);
    return 0;
}
