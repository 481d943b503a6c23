/* Measures the device layer alone: copies of malloc'd memory, launches and streaming.
 * Usage: copy-speed [MiB]. GPULOOP_DEVICE picks the device. Exits 1 if any data is wrong. */
#include "runtime/device/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    MIB = 1 << 20,
    TRIALS = 7,
    LAUNCHES = 2000,
    DEVICE_COPIES = 20,
    SETS = 3,
    STREAM_CHUNKS = 16
};

static const char source[] = "kernel void stir(global uint *x, ulong count, ulong rounds) {\n"
                             "    size_t i = get_global_id(0);\n"
                             "    if (i >= count) return;\n"
                             "    uint v = x[i];\n"
                             "    for (uint r = 0; r < (uint)rounds; r++) v = (v ^ v >> 7) * 33;\n"
                             "    x[i] = v;\n"
                             "}\n";

struct bench {
    struct device *device;
    device_program program;
    device_buffer whole, sets[SETS];
    uint32_t *in, *out;
    size_t size_bytes;
    uint64_t rounds;
};

typedef void step(const struct bench *bench);

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void require(const struct bench *bench, bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "copy-speed: %s. %s\n", what, device_failure(bench->device).hint);
    exit(1);
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median time of one `run`, in a batch of `repeats` that ends with the device idle. */
static double median_s(const struct bench *bench, step *run, int repeats)
{
    double trials_s[TRIALS];
    for (int trial = 0; trial < TRIALS; trial++) {
        double start_s = now_s();
        for (int i = 0; i < repeats; i++)
            run(bench);
        require(bench, device_finish(bench->device) == DEVICE_OK, "a command failed");
        trials_s[trial] = (now_s() - start_s) / repeats;
    }
    qsort(trials_s, TRIALS, sizeof *trials_s, by_value);
    return trials_s[TRIALS / 2];
}

static void stir(const struct bench *bench, device_buffer buffer, uint64_t count)
{
    struct device_arg args[] = {{buffer, true}, {count, false}, {bench->rounds, false}};
    device_launch(bench->device, &(struct device_launch){.program = bench->program,
                                                         .kernel = "stir",
                                                         .dims = 1,
                                                         .extent = {count},
                                                         .arg_count = 3,
                                                         .args = args});
}

/* ---- Copies. ---- */

static struct device_span whole(const struct bench *bench)
{
    return (struct device_span){bench->whole, 0, bench->size_bytes};
}

static void upload(const struct bench *bench)
{
    device_upload(bench->device, whole(bench), bench->in, DEVICE_IN_ORDER);
}

static void upload_unproven(const struct bench *bench)
{
    device_upload_unproven(bench->device, whole(bench), (uintptr_t)bench->in, DEVICE_IN_ORDER);
}

static void download(const struct bench *bench)
{
    device_read(bench->device, whole(bench), bench->out, DEVICE_IN_ORDER);
}

static void measure_copies(struct bench bench)
{
    printf("%10s %10s %10s %10s  (GB/s)\n", "KiB", "upload", "unproven", "download");
    for (; bench.size_bytes >= 64 << 10; bench.size_bytes /= 4) {
        double gigabytes = (double)bench.size_bytes * 1e-9;
        memset(bench.out, 0, bench.size_bytes);
        double unproven = gigabytes / median_s(&bench, upload_unproven, 1);
        double up = gigabytes / median_s(&bench, upload, 1);
        double down = gigabytes / median_s(&bench, download, 1);
        printf("%10zu %10.1f %10.1f %10.1f\n", bench.size_bytes >> 10, up, unproven, down);
        require(&bench, memcmp(bench.in, bench.out, bench.size_bytes) == 0, "a copy is wrong");
    }
}

static void copy_on_device(const struct bench *bench)
{
    device_copy(bench->device, (struct device_span){bench->sets[0], 0, bench->size_bytes},
                bench->whole, 0);
}

static void measure_device_copy(struct bench bench)
{
    bench.sets[0] = device_buffer_new(bench.device, bench.size_bytes);
    require(&bench, bench.sets[0], "out of memory");
    printf("copy on the device: %.0f GB/s, read and written\n",
           2e-9 * (double)bench.size_bytes / median_s(&bench, copy_on_device, DEVICE_COPIES));
    device_buffer_free(bench.device, bench.sets[0]);
}

/* ---- Launches. ---- */

static void launch(const struct bench *bench)
{
    stir(bench, bench->whole, 1);
}

static void launch_and_finish(const struct bench *bench)
{
    launch(bench);
    device_finish(bench->device);
}

static void launch_and_read(const struct bench *bench)
{
    launch(bench);
    device_read(bench->device, (struct device_span){bench->whole, 0, 8}, bench->out,
                DEVICE_IN_ORDER);
}

static void measure_launches(const struct bench *bench)
{
    printf("queued launch: %.1f us", 1e6 * median_s(bench, launch, LAUNCHES));
    double start_s = now_s();
    for (int i = 0; i < LAUNCHES; i++)
        launch(bench);
    printf(", of which %.2f us in the program\n", 1e6 * (now_s() - start_s) / LAUNCHES);
    printf("launch and wait: %.1f us\n", 1e6 * median_s(bench, launch_and_finish, LAUNCHES));
    printf("launch and read 8 bytes: %.1f us\n", 1e6 * median_s(bench, launch_and_read, LAUNCHES));
}

/* ---- Streaming. ---- */

static void compute(const struct bench *bench)
{
    stir(bench, bench->whole, bench->size_bytes / sizeof *bench->in);
}

static void run_unstreamed(const struct bench *bench)
{
    upload(bench);
    compute(bench);
    download(bench);
}

static void run_streamed(const struct bench *bench)
{
    struct device *device = bench->device;
    size_t chunk_bytes = bench->size_bytes / STREAM_CHUNKS;
    size_t count = chunk_bytes / sizeof *bench->in;
    device_fence_id start = device_fence(device);
    device_fence_id done[STREAM_CHUNKS];
    /* A set is free again once its download has returned, so uploads need no later fence. */
    for (size_t k = 0; k < STREAM_CHUNKS + SETS - 1; k++) {
        if (k < STREAM_CHUNKS) {
            struct device_span in = {bench->sets[k % SETS], 0, chunk_bytes};
            device_upload(device, in, bench->in + k * count, start);
            stir(bench, in.buffer, count);
            done[k] = device_fence(device);
        }
        if (k >= SETS - 1) {
            size_t old = k - (SETS - 1);
            struct device_span out = {bench->sets[old % SETS], 0, chunk_bytes};
            device_read(device, out, bench->out + old * count, done[old]);
        }
    }
}

static void check_stirred(const struct bench *bench)
{
    for (size_t i = 0; i < bench->size_bytes / sizeof *bench->in; i += 4099) {
        uint32_t value = bench->in[i];
        for (uint64_t round = 0; round < bench->rounds; round++)
            value = (value ^ value >> 7) * 33;
        require(bench, bench->out[i] == value, "a streamed result is wrong");
    }
}

static void measure_streaming(struct bench bench)
{
    for (int set = 0; set < SETS; set++)
        bench.sets[set] = device_buffer_new(bench.device, bench.size_bytes / STREAM_CHUNKS);
    double copies_s = median_s(&bench, upload, 1) + median_s(&bench, download, 1);
    double compute_s = 0;
    for (bench.rounds = 1; (compute_s = median_s(&bench, compute, 1)) < 0.9 * copies_s;)
        bench.rounds += 1 + bench.rounds / 4;

    device_kernel_s(bench.device);
    double unstreamed_s = median_s(&bench, run_unstreamed, 1);
    double reported_s = device_kernel_s(bench.device) / TRIALS;
    memset(bench.out, 0, bench.size_bytes);
    double streamed_s = median_s(&bench, run_streamed, 1);
    check_stirred(&bench);
    printf("copies %.1f ms, kernel %.1f ms (reported as %.1f): in turn %.1f ms, streamed %.1f ms "
           "(%.2fx)\n",
           1e3 * copies_s, 1e3 * compute_s, 1e3 * reported_s, 1e3 * unstreamed_s, 1e3 * streamed_s,
           unstreamed_s / streamed_s);
}

int main(int argc, char **argv)
{
    char *rest = "";
    unsigned long mebibytes = argc > 1 ? strtoul(argv[1], &rest, 10) : 256;
    if (argc > 2 || *rest || mebibytes < 1 || mebibytes > 65536) {
        fputs("usage: copy-speed [MiB, from 1 to 65536]\n", stderr);
        return 2;
    }
    double start_s = now_s();
    struct bench bench = {.device = device_start(NULL), .size_bytes = mebibytes * MIB, .rounds = 1};
    double spawn_s = now_s() - start_s;
    require(&bench, device_wait(bench.device), "no device");
    bench.program = device_program_new(bench.device, source, "");
    require(&bench, device_program_wait(bench.device, bench.program) == DEVICE_BUILT,
            "the kernel did not build");
    printf("%s\nstart: %.0f ms, of which %.1f ms in the program; build: %.1f ms\n",
           device_info(bench.device)->name, 1e3 * device_start_s(bench.device), 1e3 * spawn_s,
           1e3 * device_program_build_s(bench.device, bench.program));

    bench.whole = device_buffer_new(bench.device, bench.size_bytes);
    bench.in = malloc(bench.size_bytes);
    bench.out = malloc(bench.size_bytes);
    require(&bench, bench.whole && bench.in && bench.out, "out of memory");
    for (size_t i = 0; i < bench.size_bytes / sizeof *bench.in; i++)
        bench.in[i] = (uint32_t)i * 2654435761U;

    start_s = now_s();
    upload(&bench);
    device_finish(bench.device);
    printf("first upload: %.1f GB/s\n", (double)bench.size_bytes * 1e-9 / (now_s() - start_s));
    measure_copies(bench);
    measure_device_copy(bench);
    measure_launches(&bench);
    measure_streaming(bench);
    free(bench.in);
    free(bench.out);
    device_free(bench.device);
    return 0;
}
