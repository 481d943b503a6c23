// Threads may run one loop at once on interleaved elements, and none overwrites another's.
// { dg-options -pthread }
#include "test.h"
#include <pthread.h>

enum { THREADS = 4, N = 4001, ROUNDS = 25 };
static unsigned shared[N * THREADS];

OPAQUE static void advance(int n, unsigned *a)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        a[i * THREADS] = a[i * THREADS] * 5 + (unsigned)i;
}

static void *work(void *first)
{
    for (volatile int round = 0; round < ROUNDS; round++)
        advance(N, first);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    fill_bytes(shared, sizeof shared);
    for (int t = 0; t < THREADS; t++)
        if (pthread_create(&threads[t], NULL, work, shared + t))
            abort();
    for (int t = 0; t < THREADS; t++)
        pthread_join(threads[t], NULL);
    print_checksum("shared", shared, sizeof shared);
    return 0;
}
