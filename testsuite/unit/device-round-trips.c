/* Bytes survive every kind of transfer at awkward sizes, in order and streamed. */
#include "device-fixture.h"

#include <pthread.h>
#include <signal.h>

/* More than the staging slots hold at once. */
enum { MOST_BYTES = SLOTS * SLOT_BYTES + (5 << 20) + 3 };

static void sizes_and_offsets(struct device *device, const unsigned char *in, unsigned char *out)
{
    static const size_t sizes[] = {1,      4095,   4096,          4097,           16385,
                                   131072, 524289, (4 << 20) + 1, MOST_BYTES - 16};
    device_buffer buffer = device_buffer_new(device, MOST_BYTES);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        struct device_span span = {buffer, i + 1, sizes[i]};
        memset(out, 0xee, sizes[i] + 4);
        device_upload(device, span, in + i, DEVICE_IN_ORDER);
        CHECK(device_read(device, span, out + 3, DEVICE_IN_ORDER) == DEVICE_OK);
        CHECK(memcmp(out + 3, in + i, sizes[i]) == 0);
        CHECK(out[2] == 0xee && out[3 + sizes[i]] == 0xee);
    }
    device_buffer_free(device, buffer);
}

struct receipt {
    const unsigned char *expected;
    pthread_t caller;
    bool ordered;
    _Atomic uint64_t received_bytes;
};

static void receive(void *context, uint64_t position_bytes, const unsigned char *bytes,
                    size_t size_bytes)
{
    struct receipt *receipt = context;
    CHECK(position_bytes % 4096 == 0 && (uintptr_t)bytes % 64 == 0);
    CHECK(memcmp(bytes, receipt->expected + position_bytes, size_bytes) == 0);
    bool on_caller = pthread_equal(pthread_self(), receipt->caller);
    if (receipt->ordered)
        CHECK(on_caller && position_bytes == receipt->received_bytes);
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    CHECK(sigismember(&blocked, SIGINT) == !on_caller);
    receipt->received_bytes += size_bytes;
}

static void sinks(struct device *device, const unsigned char *in)
{
    struct device_span span = {device_buffer_new(device, MOST_BYTES), 0, MOST_BYTES};
    CHECK(device_upload_unproven(device, span, (uintptr_t)in, DEVICE_IN_ORDER) == DEVICE_OK);
    for (int ordered = 0; ordered < 2; ordered++) {
        struct receipt receipt = {.expected = in, .caller = pthread_self(), .ordered = ordered};
        CHECK(device_download(device, span, receive, &receipt,
                              ordered ? DEVICE_ORDERED : DEVICE_PARALLEL,
                              DEVICE_IN_ORDER) == DEVICE_OK);
        CHECK(receipt.received_bytes == MOST_BYTES);
    }
    device_buffer_free(device, span.buffer);
}

static void fills_and_copies(struct device *device)
{
    device_buffer a = device_buffer_new(device, 16);
    device_buffer b = device_buffer_new(device, 16);
    device_fill(device, (struct device_span){a, 0, 16}, 1);
    device_fill(device, (struct device_span){a, 8, 4}, 0xdeadbeef);
    device_fill(device, (struct device_span){b, 0, 16}, 2);
    device_copy(device, (struct device_span){b, 0, 8}, a, 4);
    uint32_t words[4];
    CHECK(device_read(device, (struct device_span){b, 0, 16}, words, DEVICE_IN_ORDER) == DEVICE_OK);
    CHECK(words[0] == 1 && words[1] == 0xdeadbeef && words[2] == 2 && words[3] == 2);
}

/* Enough to lap the ring and the write arena several times without a wait. */
static void many_small_writes(struct device *device, const unsigned char *in, unsigned char *out)
{
    enum { WRITES = 1500, WRITE_BYTES = 3001 };
    struct device_span all = {device_buffer_new(device, WRITES * WRITE_BYTES), 0,
                              WRITES * WRITE_BYTES};
    for (size_t at = 0; at < all.size_bytes; at += WRITE_BYTES)
        device_write(device, (struct device_span){all.buffer, at, WRITE_BYTES}, in + at);
    CHECK(device_read(device, all, out, DEVICE_IN_ORDER) == DEVICE_OK);
    CHECK(memcmp(in, out, all.size_bytes) == 0);
}

static void streaming(struct device *device, const uint32_t *in, uint32_t *out)
{
    enum { SETS = 3, CHUNKS = 2 * FENCES, COUNT = 50000, BYTES = COUNT * sizeof *in };
    device_program program = device_program_new(device, add_source, "");
    struct device_span sets[SETS];
    for (int set = 0; set < SETS; set++)
        sets[set] = (struct device_span){device_buffer_new(device, BYTES), 0, BYTES};
    device_fence_id start = device_fence(device);
    device_fence_id done[CHUNKS];
    for (size_t k = 0; k <= CHUNKS; k++) {
        if (k < CHUNKS) {
            device_upload(device, sets[k % SETS], in + k * COUNT,
                          k < SETS ? start : done[k - SETS]);
            launch_add(device, program, sets[k % SETS].buffer, COUNT, k);
            done[k] = device_fence(device);
        }
        if (k > 0)
            CHECK(device_read(device, sets[(k - 1) % SETS], out + (k - 1) * COUNT, done[k - 1]) ==
                  DEVICE_OK);
    }
    for (size_t i = 0; i < CHUNKS * COUNT; i++)
        CHECK(out[i] == (uint32_t)(in[i] + i / COUNT));
}

int main(void)
{
    struct device *device = ready_device();
    unsigned char *in = noise(MOST_BYTES, 1);
    unsigned char *out = noise(MOST_BYTES, 2);
    errno = EDOM;
    sizes_and_offsets(device, in, out);
    sinks(device, in);
    fills_and_copies(device);
    many_small_writes(device, in, out);
    streaming(device, (const uint32_t *)in, (uint32_t *)out);
    CHECK(errno == EDOM);
    free(in);
    free(out);
    device_free(device);
    return 0;
}
