// Where checking a loop's reads is most of its work, threads check and store in one pass. What they
// stored is taken back if a later check fails, and errno is as the original leaves it.
#include "test.h"
#include <errno.h>
#include <math.h>

enum { N = 6000, HOPS = 20 };

struct link {
    double weight, spare;
    const struct link *next;
};

static double walk(const struct link *link)
{
    double sum = 0;
    for (int hop = 0; hop < HOPS; hop++, link = link->next)
        sum = sum / 2 + link->weight;
    return sum;
}

OPAQUE static void upwards(int n, const struct link *links, double *out, float *half)
{
    for (int i = 0; i < n; i++) { // { dg-threads }
        double sum = walk(&links[i]);
        out[i] = sum;
        half[i] = (float)sum / 2;
    }
}

OPAQUE static void downwards(int n, const struct link *links, double *out)
{
    for (int i = n - 1; i >= 0; i--) // { dg-threads }
        out[i] = sqrt(walk(&links[i]));
}

// Of the two loads from beside each other, only the second ever meets `out`.
OPAQUE static void in_pairs(int n, const double *const *pairs, double *out)
{
    for (int i = 0; i < n; i++) { // { dg-one-thread }
        double sum = 0;
        for (int k = 0; k < 5; k++) {
            const double *pair = pairs[(i + k) % n];
            sum += pair[0] - pair[1];
        }
        out[i] = sum;
    }
}

OPAQUE static void all_pairs(int n, int step, const double *const *pairs, double *out)
{
    for (int i = 0; i < n; i++) { // { dg-one-thread }
        double sum = 0;
        for (int k = 0; k < 500; k++)
            sum = sum / 2 + *pairs[i - k % 5 < 0 ? 0 : i - k % 5];
        out[i * step] = sum;
    }
}

// Its iterations' bytes are not in one run, so it takes two passes.
OPAQUE static void sparsely(int n, const struct link *links, double *out)
{
    for (int i = 0; i < n; i++) // { dg-threads }
        out[2 * i] = walk(&links[i]);
}

static void show(const char *name, const double *out)
{
    printf("errno %d\n", errno);
    print_checksum(name, out, 2 * N * sizeof *out);
    errno = 0;
}

int main(void)
{
    struct link *links = allocate(N, sizeof *links);
    double *room = allocate(2 * N + 1, sizeof *room), *out = room + 1;
    const double **pairs = allocate(N, sizeof *pairs);
    float *half = allocate(N, sizeof *half);
    fill_doubles(room, 2 * N + 1, 1, 2);
    for (int i = 0; i < N; i++) {
        links[i] = (struct link){random_double(1, 2), 3, &links[random_int(1, N)]};
        pairs[i] = &links[i].weight;
    }
    upwards(N, links, out, half);
    show("apart", out);
    downwards(N, links, out);
    show("roots", out);
    sparsely(N, links, out);
    show("sparse", out);
    links[0].weight = -1e30;
    downwards(N, links, out);
    show("a negative root", out);
    links[0].weight = 1;

    pairs[N / 2] = room;
    in_pairs(N, pairs, out);
    show("beside", out);
    pairs[N / 2] = pairs[0];

    // The first of three threads comes to read old bytes that the second has begun by overwriting.
    for (int at = N / 4, later = N / 3 + 100; at < N / 3; at += N / 60) {
        fill_doubles(out, N, 5, 6);
        pairs[at] = &out[later];
        all_pairs(N, 1, pairs, out);
        show("ahead", out);
        pairs[at] = &out[N - 1 - later];
        fill_doubles(out, N, 5, 6);
        all_pairs(N, -1, pairs, out + N - 1);
        show("ahead, downwards", out);
        pairs[at] = pairs[0];
    }
    print_checksum("half", half, N * sizeof *half);
    free(links);
    free(room);
    free(pairs);
    free(half);
    return 0;
}
