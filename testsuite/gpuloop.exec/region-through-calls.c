// A time loop keeps its data on the device through calls that step and swap, and may leave early.
// One array is 32,000 bytes, so copying at each step would move 6 MB. { dg-max-bytes 280000 }
#include "test.h"

enum { N = 4000 };

struct wave {
    int n;
    double time, *now, *next;
};

static void step(struct wave *w)
{
    for (int i = 1; i < w->n - 1; i++) // { dg-offload }
        w->next[i] = 0.49 * (w->now[i - 1] + w->now[i + 1]) + w->time;
    w->time += 0.01;
}

static void swap(struct wave *w)
{
    double *old = w->now;
    w->now = w->next;
    w->next = old;
}

OPAQUE static int run(struct wave *w, int steps, double end)
{
    for (int t = 0; t < steps; t++) {
        step(w);
        if (w->time > end)
            return t;
        swap(w);
    }
    return -1;
}

int main(void)
{
    static double a[N], b[N];
    struct wave w = {N, 0, a, b};
    fill_doubles(a, N, -1, 1);
    printf("%d\n", run(&w, 0, 1));
    printf("%d\n", run(&w, 51, 1));
    printf("%d\n", run(&w, 500, 1));
    printf("%a %d\n", w.time, w.now == a);
    print_checksum("a", a, sizeof a);
    print_checksum("b", b, sizeof b);
    return 0;
}
