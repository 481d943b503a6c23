/* Windows stop at unreadable pages and at other arrays, and grow to meet data-dependent accesses.
 */
#include "core-builder.h"

#include <sys/mman.h>

enum { N = 8192, BYTES = N * 8 };

TWIN(head, out[i] = i < p ? in[i] : -1)
TWIN(gather, out[i] += in[i * p])
TWIN(scatter, out[in[i]] = i)

static struct built head_region, gather_region, scatter_region;
static int64_t result[2 * N];

static void uncertain_ranges_are_clipped(int64_t *fenced)
{
    static int64_t joined[3 * N];
    build(&head_region,
          &(struct loop){USE_MAYBE_READ, USE_FILL, 0,
                         "if (i < p) NEED_IN(i) OUT(i) = i < p ? IN(i) : -1;", false},
          1);
    CHECK(launch_sole(&head_region, head, 2 * (int64_t)N, fenced, result, N) == GPULOOP_RAN_DEVICE);
    CHECK(is_sequence(result, N, 0, 1) && is_sequence(result + N, N, -1, 0));

    fill_sequence(joined, N, 2);
    CHECK(launch_sole(&head_region, head, 2 * (int64_t)N, joined, joined + N, N) ==
          GPULOOP_RAN_DEVICE);
    CHECK(is_sequence(joined + N, N, 0, 2));
    joined[N] = 99;
    CHECK(launch_sole(&head_region, head, 2 * (int64_t)N, joined, joined + N, N + 1) ==
          GPULOOP_DECLINED);
    CHECK(joined[N] == 99 && logged("\"fault\""));
}

static void misses_widen_the_window(const int64_t *fenced)
{
    build(&gather_region,
          &(struct loop){USE_GATHER, USE_UPDATE, 0, "NEED_IN(i * p) OUT(i) += IN(i * p);", false},
          1);
    fill_sequence(result, N, 0);
    CHECK(launch_sole(&gather_region, gather, N / 8, fenced, result, 1) == GPULOOP_RAN_DEVICE);
    CHECK(logged_count("kernels") == 2);
    /* Some work-items now succeed before others miss, and must not add twice. */
    CHECK(launch_sole(&gather_region, gather, N / 8, fenced, result, 8) == GPULOOP_RAN_DEVICE);
    CHECK(launch_sole(&gather_region, gather, N / 8, fenced, result, 8) == GPULOOP_RAN_DEVICE);
    CHECK(logged_count("kernels") == 1 && is_sequence(result, N / 8, 0, 17));
    CHECK(launch_sole(&gather_region, gather, N / 8, fenced, result, 9) == GPULOOP_DECLINED);
    CHECK(logged("\"unmapped\"") && is_sequence(result, N / 8, 0, 17));
}

/* The table of targets lies in the middle of what is written. */
static void claims_tell_interleaved_arrays_apart(void)
{
    static int64_t heap[3 * N];
    int64_t *table = heap + N;
    build(&scatter_region,
          &(struct loop){USE_READ, USE_SCATTER, 0, "CLAIM_OUT(IN(i)) OUT(IN(i)) = i;", false}, 1);
    for (int i = 0; i < N; i++)
        table[i] = i < N / 2 ? i : 2 * N + i;
    CHECK(launch_sole(&scatter_region, scatter, N, table, heap, 0) == GPULOOP_RAN_DEVICE);
    CHECK(is_sequence(heap, N / 2, 0, 1) && is_sequence(&heap[5 * N / 2], N / 2, N / 2, 1));
    table[0] = N + 5;
    CHECK(launch_sole(&scatter_region, scatter, N, table, heap, 0) == GPULOOP_DECLINED);
    CHECK(logged("\"conflict\"") && table[5] == 5);
}

static void rows_are_found_on_the_heap(void)
{
    enum { ROWS = 300, WIDTH = 50 };
    static struct built region;
    int64_t *table = NULL;
    int64_t *rows[ROWS];
    build(&region,
          &(struct loop){
              USE_READ, USE_ROWS, 0,
              "for (long x = IN(i) / 8; x < IN(i) / 8 + p; x++) { CLAIM_OUT(x) OUT(x) += i; }",
              false},
          1);
    for (int k = 0; k < ROWS; k++) {
        rows[k] = calloc(WIDTH, sizeof **rows);
        if (k == ROWS / 2)
            table = calloc(ROWS, sizeof *table);
    }
    memcpy(table, rows, sizeof rows);
    CHECK(launch_sole(&region, scatter, ROWS, table, NULL, WIDTH) == GPULOOP_RAN_DEVICE);
    CHECK(launch_sole(&region, scatter, ROWS, table, NULL, WIDTH) == GPULOOP_RAN_DEVICE);
    CHECK(logged_count("kernels") == 1);
    table[7] = table[200];
    CHECK(launch_sole(&region, scatter, ROWS, table, NULL, WIDTH) == GPULOOP_DECLINED);
    table[7] = 0;
    CHECK(launch_sole(&region, scatter, ROWS, table, NULL, WIDTH) == GPULOOP_DECLINED);
    for (int k = 0; k < ROWS; k++) {
        CHECK(is_sequence(rows[k], WIDTH, 2 * k, 0));
        free(rows[k]);
    }
    free(table);
}

int main(void)
{
    connect_in_mode("device");
    int64_t *map = mmap(NULL, (size_t)3 * BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (map == MAP_FAILED || mprotect(map + N, BYTES, PROT_READ | PROT_WRITE))
        return 1;
    fill_sequence(map + N, N, 1);
    uncertain_ranges_are_clipped(map + N);
    misses_widen_the_window(map + N);
    claims_tell_interleaved_arrays_apart();
    rows_are_found_on_the_heap();
    return 0;
}
