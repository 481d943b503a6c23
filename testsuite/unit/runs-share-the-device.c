/* Threads that work on neighbouring slices of one array take turns, the log counts every call
 * once, and a forked child runs the original. */
#include "core-builder.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 32, CALLS = 20, SLICE = 333, N = THREADS * SLICE };

TWIN(unused, abort())

static struct built region;
static int64_t a[N];

static void *work(void *slice)
{
    for (int call = 0; call < CALLS; call++) {
        struct gpuloop_run own;
        uint64_t values[SLOT_COUNT] = {SLICE, 0, (uintptr_t)slice, 1};
        if (api->begin(&own, &region.site, &region.region, SLICE, 1)) {
            api->launch(&own, 0, values, unused);
            api->end(&own);
        }
    }
    return NULL;
}

static int64_t logged_calls(void)
{
    int64_t calls = 0;
    for (const char *at = logged(""); (at = strstr(at, "\"calls\":")); at++)
        calls += strtoll(strchr(at, ':') + 1, NULL, 10);
    return calls;
}

int main(void)
{
    pthread_t threads[THREADS];
    int status = -1;
    connect_in_mode("device");
    build(&region, &(struct loop){USE_NONE, USE_UPDATE, 0, "OUT(i) += p;", false}, 1);
    for (size_t k = 0; k < THREADS; k++)
        CHECK(pthread_create(&threads[k], NULL, work, &a[k * SLICE]) == 0);
    for (size_t k = 0; k < THREADS; k++)
        pthread_join(threads[k], NULL);
    CHECK(is_sequence(a, N, CALLS, 0));
    if (fork() == 0) {
        for (int call = 0; call < 5000; call++)
            work(a);
        exit(!is_sequence(a, N, CALLS, 0));
    }
    CHECK(wait(&status) > 0 && status == 0);
    CHECK(logged("\"fork\"") && logged_calls() == (int64_t)(THREADS + 5000) * CALLS);
    return 0;
}
