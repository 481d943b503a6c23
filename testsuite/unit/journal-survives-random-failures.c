/* Random regions over overlapping parts of one array end as they do on the host, with kernel
 * faults at any step and downloads that fail half-way. Link with --wrap=device_download. */
#include "core-builder.h"

enum { N = 6000, REGIONS = 400, STEPS = 25 };
enum { COPY, UPDATE, GATHER, HOST_COPY, HOST_UPDATE, NESTS };

TWIN(copy, out[i] = (in[i] + p) % 1000003)
TWIN(update, if (in[i] % 3) out[i] = (out[i] * 3 + in[i]) % 1000003)
TWIN(gather, out[i] = (out[i] + in[i * 7 % p]) % 1000003)

static gpuloop_twin *const twins[NESTS] = {copy, update, gather, copy, update};
static const struct loop loops[NESTS] = {
    {USE_READ, USE_FILL, GPULOOP_NEST_FAULTS,
     "if (p == 0 && i == 0) FAULT(1) OUT(i) = (IN(i) + p) % 1000003;", false},
    {USE_READ, USE_UPDATE, 0, "if (IN(i) % 3) OUT(i) = (OUT(i) * 3 + IN(i)) % 1000003;", false},
    {USE_GATHER, USE_UPDATE, 0, "NEED_IN(i * 7 % p) OUT(i) = (OUT(i) + IN(i * 7 % p)) % 1000003;",
     false},
    {USE_READ, USE_FILL, 0, NULL, false},
    {USE_READ, USE_UPDATE, 0, NULL, false}};

static struct built region;
static int64_t actual[N], expected[N];
static uint32_t state = 1;
static int failed_downloads, device_launches;

static int64_t below(int64_t limit)
{
    state = state * 1664525 + 1013904223;
    return (state >> 8) % limit;
}

__typeof__(device_download) __real_device_download, __wrap_device_download;

enum device_result __wrap_device_download(struct device *device, struct device_span from,
                                          device_sink *sink, void *context,
                                          enum device_delivery delivery, device_fence_id after)
{
    bool fails = below(25) == 0;
    if (fails)
        from.size_bytes = from.size_bytes / 2 / 4096 * 4096;
    enum device_result result =
        from.size_bytes ? __real_device_download(device, from, sink, context, delivery, after)
                        : DEVICE_OK;
    failed_downloads += fails;
    return fails ? DEVICE_ERROR : result;
}

static void random_launch(void)
{
    uint32_t nest = (uint32_t)(below(4) ? below(HOST_COPY) : below(NESTS));
    int64_t n = below(4) ? below(N / 4) : below(3);
    int64_t in = below(N * 3 / 4);
    int64_t out = below(N * 3 / 4);
    int64_t p = nest == GATHER ? 1 + below(N / 4) : below(40);
    if (llabs(in - out) < N / 4 && below(10))
        out = in < N * 3 / 8 ? N * 3 / 4 - below(9) : below(9);
    uint64_t values[SLOT_COUNT] = {(uint64_t)n, (uintptr_t)&expected[in], (uintptr_t)&expected[out],
                                   (uint64_t)p};
    twins[nest](values, 0, INT64_MAX);
    for (int repeat = nest == GATHER ? (int)below(4) : 0; repeat > 0; repeat--) {
        twins[nest](values, 0, INT64_MAX); /* until the runtime stops waiting for misses */
        launch(nest, twins[nest], n, &actual[in], &actual[out], p);
    }
    device_launches +=
        launch(nest, twins[nest], n, &actual[in], &actual[out], p) == GPULOOP_RAN_DEVICE;
}

static void random_step(void)
{
    int64_t kind = below(20);
    size_t at = (size_t)below(N);
    if (kind < 12) {
        random_launch();
    } else if (kind < 15) {
        CHECK(api->load(&run, (uintptr_t)&actual[at], 8) == (uint64_t)expected[at]);
    } else if (kind < 19) {
        uint32_t size_bytes = 1U << below(4);
        uint64_t bits = (uint64_t)below(200);
        memcpy(&expected[at], &bits, size_bytes);
        api->store(&run, (uintptr_t)&actual[at], size_bytes, bits);
    } else {
        uint32_t level = (uint32_t)below(3);
        api->yield(&run, level);
        CHECK(level == GPULOOP_YIELD_OUTPUT || memcmp(actual, expected, sizeof actual) == 0);
    }
}

int main(void)
{
    connect_in_mode("device");
    build(&region, loops, NESTS);
    for (int k = 0; k < REGIONS; k++) {
        fill_sequence(actual, N, k);
        fill_sequence(expected, N, k);
        begin(&region);
        for (int step = 0; step < STEPS; step++)
            random_step();
        api->end(&run);
        CHECK(memcmp(actual, expected, sizeof actual) == 0);
    }
    CHECK(failed_downloads > REGIONS / 10 && device_launches > REGIONS * 5);
    return 0;
}
