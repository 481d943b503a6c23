// 32 threads run one loop at once on adjacent slices of bytes, and none disturbs its neighbours'.
// { dg-options -pthread }
#include "test.h"

#include <pthread.h>

enum { THREADS = 32, SLICE = 1001, ROUNDS = 10 };

static unsigned char bytes[THREADS * SLICE];
static pthread_barrier_t start;

OPAQUE static void stir(int n, unsigned char *slice, int round)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        slice[i] = (unsigned char)(slice[i] * 3 + i + round);
}

static void *work(void *slice)
{
    pthread_barrier_wait(&start);
    for (int round = 0; round < ROUNDS; round++)
        stir(SLICE, slice, round);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    fill_bytes(bytes, sizeof bytes);
    pthread_barrier_init(&start, NULL, THREADS);
    for (int t = 0; t < THREADS; t++)
        if (pthread_create(&threads[t], NULL, work, bytes + t * SLICE))
            return 1;
    for (int t = 0; t < THREADS; t++)
        pthread_join(threads[t], NULL);
    print_checksum("bytes", bytes, sizeof bytes);
    return 0;
}
