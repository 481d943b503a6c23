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

// Every iteration walks the same list, which is checked once.
OPAQUE static void same_list(int n, const struct link *head, double *out)
{
    for (int i = 0; i < n; i++) { // { dg-threads }
        double sum = i;
        for (const struct link *link = head; link; link = link->next)
            sum = sum / 2 + link->weight;
        out[i] = sum;
    }
}

OPAQUE static void list_ends_in_output(int n, const struct link *head, double *out)
{
    for (int i = 0; i < n; i++) { // { dg-one-thread }
        double sum = i;
        for (const struct link *link = head; link; link = link->next)
            sum = sum / 2 + (i > 0 ? link->weight : 1);
        out[i] = sum;
    }
}

// It never comes to the end of its list, which is not there.
OPAQUE static void part_of_a_list(int n, const struct link *head, double *out)
{
    for (int i = 0; i < n; i++) { // { dg-threads }
        double sum = i % 2;
        for (const struct link *link = head; link && sum < 2.5; link = link->next)
            sum += link->weight;
        out[i] = sum;
    }
}

// Some iterations stop before the link that is an output.
OPAQUE static void more_of_a_list(int n, const struct link *head, double *out)
{
    for (int i = 0; i < n; i++) { // { dg-one-thread }
        double sum = i % 4 == 3 ? -9 : 2;
        for (const struct link *link = head; link && sum < 2.5; link = link->next)
            sum += link->weight;
        out[i] = sum;
    }
}

// What goes into a local array through a walking pointer counts too.
OPAQUE static void keeps_some(int n, const struct link *links, double *out)
{
    for (int i = 0; i < n; i++) { // { dg-threads }
        double kept[HOPS], *next = kept;
        kept[0] = kept[3] = 0;
        const struct link *link = &links[i];
        for (int hop = 0; hop < HOPS; hop++, link = link->next)
            if (link->weight * link->spare > 4.5)
                *next++ = hop;
        out[i] = kept[0] + kept[3];
    }
}

static void walk_lists(double *out)
{
    static struct link list[4] = {
        {1, 0, list + 1}, {1, 0, list + 2}, {1, 0, list + 3}, {1, 0, NULL}};
    same_list(N, list, out);
    print_checksum("same list", out, N * sizeof *out);
    // Only the weight of the last link is an output.
    struct link *last = (struct link *)(out + N - 1);
    *last = (struct link){2, 0, NULL};
    list[3].next = last;
    list_ends_in_output(N, list, out);
    more_of_a_list(N, list, out);
    print_checksum("list in output", out, N * sizeof *out);
    list[3].next = (const struct link *)4096;
    part_of_a_list(N, list, out);
    print_checksum("part of a list", out, N * sizeof *out);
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
    keeps_some(N, links, out);
    show("kept", out);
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
    walk_lists(out);
    print_checksum("half", half, N * sizeof *half);
    free(links);
    free(room);
    free(pairs);
    free(half);
    return 0;
}
