/* A region's arrays cross the bus once; only written bytes come back; faults are replayed. */
#include "core-builder.h"

#include <errno.h>

enum { N = 5000, BYTES = N * 8 };
enum { SHIFT, BUMP_EVEN, CHECKED, ON_HOST, UPDATE_ON_HOST };

TWIN(shift, out[i] = in[i] + p)
TWIN(bump_even, if (i % 2 == 0) out[i] += p)
TWIN(checked, out[i] += 1; if (out[i] == p) errno = EDOM)

static const struct loop loops[] = {
    [SHIFT] = {USE_READ, USE_FILL, 0, "OUT(i) = IN(i) + p;", false},
    [BUMP_EVEN] = {USE_NONE, USE_UPDATE, 0, "if (i % 2 == 0) OUT(i) += p;", false},
    [CHECKED] = {USE_NONE, USE_UPDATE, GPULOOP_NEST_FAULTS,
                 "if (++OUT(i) == p) FAULT(1) if (p == -2) FAULT(8)", false},
    [ON_HOST] = {USE_READ, USE_FILL, 0, NULL, false},
    [UPDATE_ON_HOST] = {USE_NONE, USE_UPDATE, 0, NULL, false}};

static struct built region;
static int64_t a[N], b[N], c[N];

static void time_loop_moves_each_array_once(void)
{
    fill_sequence(a, N, 3);
    begin(&region);
    for (int step = 0; step < 100; step++)
        CHECK(launch(SHIFT, shift, N, step % 2 ? b : a, step % 2 ? a : b, 1) == GPULOOP_RAN_DEVICE);
    api->discard(&run, (uintptr_t)b);
    api->end(&run);
    CHECK(is_sequence(a, N, 100, 3) && twin_iterations == 0);
    CHECK(logged_count("bytes_to_device") == BYTES);
    CHECK(logged_count("bytes_from_device") < BYTES + 64);
    CHECK(logged("\"parallel_lines\":[1]") && logged("odd \\\"name\\\"\\n\\ufffd.c"));
}

static void gaps_keep_what_others_wrote(void)
{
    fill_sequence(a, N, 0);
    begin(&region);
    launch(BUMP_EVEN, bump_even, N, NULL, a, 7);
    for (int i = 1; i < N; i += 2)
        a[i] = 7; /* as another thread might */
    CHECK(api->load(&run, (uintptr_t)&a[10], 8) == 7);
    api->store(&run, (uintptr_t)&a[8], 8, 3);
    launch(BUMP_EVEN, bump_even, 9, NULL, a, -3); /* both go back to what was uploaded */
    launch(BUMP_EVEN, bump_even, 1, NULL, a + 10, -7);
    api->end(&run);
    CHECK(a[8] == 0 && a[10] == 0 && a[11] == 7 && is_sequence(a + 12, N - 12, 7, 0));
}

static void replays_leave_gaps_alone(void)
{
    fill_sequence(a, N, 0);
    fill_sequence(b, N, 0);
    begin(&region);
    launch(CHECKED, checked, N, NULL, b, -1);
    launch(UPDATE_ON_HOST, bump_even, N, NULL, a, 7);
    for (int i = 1; i < N; i += 2)
        a[i] = 7;
    launch(CHECKED, checked, N, NULL, b, 2);
    api->end(&run);
    CHECK(is_sequence(a, N, 7, 0) && is_sequence(b, N, 2, 0) && twin_iterations > N);
}

static void underflow_only_sets_errno(void)
{
    fill_sequence(a, N, 1);
    begin(&region);
    errno = 0;
    launch(CHECKED, checked, N, NULL, a, -2);
    CHECK(api->load(&run, (uintptr_t)&errno, sizeof errno) == ERANGE);
    api->store(&run, (uintptr_t)&errno, sizeof errno, 0);
    launch(CHECKED, checked, N, NULL, a, -1);
    api->end(&run);
    CHECK(errno == 0 && is_sequence(a, N, 2, 1) && twin_iterations == 0);
}

static void growing_windows_merge(void)
{
    fill_sequence(a, N, 1);
    begin(&region);
    for (int row = 0; row < 50; row++)
        launch(CHECKED, checked, N / 50, NULL, a + row * 37 % 50 * (N / 50), -1);
    launch(CHECKED, checked, N, NULL, a, -1);
    api->end(&run);
    CHECK(is_sequence(a, N, 2, 1) && logged_count("bytes_to_device") == BYTES);
}

/* Loads, stores and a host twin all change host memory between the launches. */
static void mixed_steps(int64_t trap_value)
{
    fill_sequence(a, N, 10);
    errno = 0;
    begin(&region);
    for (int step = 0; step < 4; step++) {
        launch(CHECKED, checked, N, NULL, a, -1);
        api->store(&run, (uintptr_t)&a[0], 8, api->load(&run, (uintptr_t)&a[1], 8) - 10);
        launch(SHIFT, shift, N, a, b, 0);
        CHECK(launch(ON_HOST, shift, N / 2, b, a, 0) == GPULOOP_RAN_TWIN);
    }
    launch(CHECKED, checked, N, NULL, a, trap_value);
    launch(SHIFT, shift, N, a, c, 0);
    api->end(&run);
    CHECK(errno == (trap_value < 0 ? 0 : EDOM));
    CHECK(is_sequence(a, N, 5, 10) && is_sequence(b, N, 4, 10) && is_sequence(c, N, 5, 10));
    CHECK(logged(trap_value < 0 ? "\"forced\"" : "\"original\",\"reason\":\"fault\""));
}

static void overlap_runs_the_twin(void)
{
    fill_sequence(a, N, 0);
    begin(&region);
    launch(BUMP_EVEN, bump_even, N, NULL, a, 4);
    CHECK(launch(SHIFT, shift, N - 1, a, a + 1, 1) == GPULOOP_RAN_TWIN);
    api->peek(&run, (uintptr_t)&b[9], 8, 0);
    CHECK(launch(SHIFT, shift, N, a, b, 0) == GPULOOP_RAN_TWIN);
    CHECK(api->peek(&run, 8, 8, 0) == 0);
    CHECK(launch(SHIFT, shift, N, a, c, 0) == GPULOOP_RAN_TWIN);
    api->end(&run);
    CHECK(is_sequence(c, N, 4, 1) && logged("'in' overlaps 'out'"));
}

static void only_a_full_yield_lets_other_regions_in(void)
{
    struct gpuloop_run inner;
    fill_sequence(a, N, 1);
    begin(&region);
    launch(SHIFT, shift, N, a, b, 1);
    api->yield(&run, GPULOOP_YIELD_READ);
    CHECK(is_sequence(b, N, 1, 1) && !api->begin(&inner, &region.site, &region.region, 1, 1));
    api->yield(&run, GPULOOP_YIELD_ALL);
    CHECK(api->begin(&inner, &region.site, &region.region, 1, 1));
    api->end(&inner);
    fill_sequence(a, N, 2);
    CHECK(launch(SHIFT, shift, N, a, b, 1) == GPULOOP_RAN_DEVICE);
    api->end(&run);
    CHECK(is_sequence(b, N, 1, 2));
}

int main(void)
{
    connect_in_mode("device");
    build(&region, loops, sizeof loops / sizeof *loops);
    time_loop_moves_each_array_once();
    gaps_keep_what_others_wrote();
    replays_leave_gaps_alone();
    underflow_only_sets_errno();
    growing_windows_merge();
    mixed_steps(-1);
    mixed_steps(35);
    overlap_runs_the_twin();
    only_a_full_yield_lets_other_regions_in();
    return 0;
}
