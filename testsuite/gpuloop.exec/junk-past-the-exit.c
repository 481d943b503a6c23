// Iterations past a break may meet junk, which must neither hang nor crash the device.
#include "test.h"

enum { N = 1000, LAST = 900 };

struct job {
    int key;
    long steps;
};

OPAQUE static int iterate(int n, const struct job *jobs, unsigned *out)
{
    int i = 0;
    for (; i < n && jobs[i].key >= 0; i++) { // { dg-reason fault }
        unsigned x = i;
        for (long step = 0; step < jobs[i].steps; step++)
            x = x * x + 1;
        out[i] = x;
    }
    return i;
}

OPAQUE static int select_slots(int n, const struct job *jobs, unsigned *out)
{
    int i = 0;
    for (; i < n && jobs[i].key >= 0; i++) { // { dg-reason fault }
        unsigned slots[8] = {0};
        slots[jobs[i].key] = i;
        out[i] += slots[i & 7];
    }
    return i;
}

OPAQUE static void increment(int n, unsigned *out)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        out[i]++;
}

int main(void)
{
    static struct job jobs[N];
    static unsigned out[N];
    for (volatile int i = 0; i < N; i++)
        jobs[i] = i < LAST ? (struct job){i % 8, 10} : (struct job){500000000 + i, 1L << 50};
    jobs[LAST].key = -1;
    printf("%d\n", iterate(N, jobs, out));
    printf("%d\n", select_slots(N, jobs, out));
    increment(N, out);
    print_checksum("out", out, sizeof out);
    return 0;
}
