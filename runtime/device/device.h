/* One OpenCL device, reached through a helper process so that the program never loads OpenCL.
 *
 * Locks: the caller serialises all calls on one `struct device`, except device_state, device_wait
 * and device_failure, which any thread may call at any time after device_start. Different devices
 * are independent, each with its own helper. Functions that take no device are thread-safe.
 *
 * Order: commands behave as if run in the order given. Those that return void are queued and cost
 * about a microsecond; the helper submits them without being asked.
 *
 * Failure: nothing here aborts, prints, hangs on a dead helper or changes errno. The first command
 * that fails sets a sticky error: later ones are dropped, and every call that waits returns it
 * until device_recover. In a forked child every device is FAILED, with the reason "fork". */
#ifndef GPULOOP_DEVICE_H
#define GPULOOP_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ---- Starting. ---- */

struct device;

enum device_state { DEVICE_COLD, DEVICE_STARTING, DEVICE_READY, DEVICE_FAILED };

struct device_failure {
    /* A word for the log: "no-device", "no-helper", "bad-setting", "device-lost", "fork",
     * "out-of-memory" or "device-error". Empty if nothing has failed. Static storage. */
    const char *reason;
    /* A sentence naming the cause and, where there is one, the cure. Valid until device_recover
     * or device_free. */
    const char *hint;
};

/* Whether the machine seems to have a GPU, from its device files. Loads nothing; cached. */
bool device_gpu_likely(void);

/* Starts a helper and returns without waiting for it. `selection` is "gpu", "cpu", an index into
 * device_list, or part of a name in any case. Null means GPULOOP_DEVICE; unset or empty, that means
 * the first of the list. Returns null only without memory: other failures show in the state. */
struct device *device_start(const char *selection);

/* Ends the helper without waiting for it. Not needed at exit. Accepts null. */
void device_free(struct device *device);

/* Never blocks; a few nanoseconds. A null device is COLD. FAILED is final. */
enum device_state device_state(struct device *device);

/* Blocks while the device is STARTING; true if it is READY. */
bool device_wait(struct device *device);

/* Why the device is FAILED, or else the sticky error. */
struct device_failure device_failure(struct device *device);

/* Seconds from device_start to READY. */
double device_start_s(const struct device *device);

/* ---- What there is. ---- */

enum { DEVICE_MAX_DEVICES = 32, DEVICE_NAME_BYTES = 128 };

enum device_type { DEVICE_TYPE_GPU, DEVICE_TYPE_OTHER, DEVICE_TYPE_CPU };

struct device_info {
    char name[DEVICE_NAME_BYTES], platform[DEVICE_NAME_BYTES], driver[DEVICE_NAME_BYTES];
    uint32_t index; /* in device_list */
    enum device_type type;
    uint64_t memory_bytes, max_buffer_bytes, local_memory_bytes;
    uint32_t compute_units, clock_mhz, max_group_items, max_parameter_bytes;
    bool fp64, atomics64;
    bool exact_float_divide; /* -cl-fp32-correctly-rounded-divide-sqrt is allowed */
    bool float_denormals;
    bool shares_host_memory;
    uint32_t nvidia_major; /* its compute capability; 0 for other vendors' devices */
};

/* Every usable device of every platform: GPUs first, CPUs last. Filled once the device has left
 * STARTING, even if the selection matched nothing. Valid until device_free. */
const struct device_info *device_list(const struct device *device, uint32_t *count);

/* The selected device, or null if it never became READY. */
const struct device_info *device_info(const struct device *device);

/* Advice that holds even when READY, such as a GPU that OpenCL cannot reach; else "". */
const char *device_advice(const struct device *device);

/* Whether `selection` leaves a choice among like devices, rather than naming one. Pure. */
bool device_selection_is_open(const char *selection);
/* The index that `selection` picks from `list`, or -1. Pure. */
int device_select(const struct device_info *list, uint32_t count, const char *selection);

/* Everything below needs a device that has been READY; on any other it fails harmlessly. */

/* ---- Errors. ---- */

enum device_result {
    DEVICE_OK,
    DEVICE_UNREADABLE,    /* device_upload_unproven only, and not sticky */
    DEVICE_OUT_OF_MEMORY, /* sticky */
    DEVICE_ERROR,         /* sticky */
    DEVICE_LOST           /* final: the state is FAILED */
};

/* Waits for every queued command. */
enum device_result device_finish(struct device *device);

/* Clears the sticky error and returns true, or finds the device unusable and leaves it FAILED.
 * Handles stay valid, but after an error the contents of every buffer are undefined. */
bool device_recover(struct device *device);

/* ---- Programs. They live as long as the device. ---- */

typedef uint32_t device_program; /* 0 is none, and counts as BROKEN */

enum device_build { DEVICE_BUILDING, DEVICE_BUILT, DEVICE_BROKEN };

/* Starts a build, from the binary cache if possible, and returns at once. Other commands run
 * meanwhile. The same source and options give the same handle, at the cost of hashing them. A
 * failed build is not a sticky error. */
device_program device_program_new(struct device *device, const char *source, const char *options);

enum device_build device_program_poll(struct device *device, device_program program);
enum device_build device_program_wait(struct device *device, device_program program);

/* The start of a BROKEN program's compiler log, else "". Valid until device_free. */
const char *device_program_log(struct device *device, device_program program);

/* Seconds that a finished build took. */
double device_program_build_s(struct device *device, device_program program);

/* Whether the binary cache seems to hold this program: one hash and one look at the disk. With a
 * device that is null or not READY, whether it does for any device. */
bool device_program_cached(struct device *device, const char *source, const char *options);

/* A number that the cache keeps for this device under a topic, if it can. */
void device_remember(struct device *device, const char *topic, uint32_t number);
bool device_recall(struct device *device, const char *topic, uint32_t *number);

/* ---- Buffers. ---- */

typedef uint32_t device_buffer; /* 0 is none */

/* An uninitialised buffer, reused from the pool if one fits. Returns 0 if it would pass the largest
 * buffer or the memory limit; if the driver refuses it, that is a sticky OUT_OF_MEMORY. */
device_buffer device_buffer_new(struct device *device, uint64_t size_bytes);

/* Returns it to the pool; commands already queued may still use it. Accepts 0. */
void device_buffer_free(struct device *device, device_buffer buffer);

/* The limit starts as GPULOOP_MEMORY_LIMIT (bytes, or with K, M, G or T), and is never more than
 * most of the device's memory. It counts the sizes asked for; pooled buffers make way. */
uint64_t device_memory_limit_bytes(const struct device *device);
uint64_t device_memory_free_bytes(const struct device *device);
void device_set_memory_limit(struct device *device, uint64_t limit_bytes);

/* `size_bytes` bytes of a buffer, from `offset_bytes`. One that leaves its buffer is an ERROR. */
struct device_span {
    device_buffer buffer;
    uint64_t offset_bytes, size_bytes;
};

/* ---- Queued commands. ---- */

enum { DEVICE_SMALL_BYTES = 4096 };

/* Like device_upload in order, and cheapest up to DEVICE_SMALL_BYTES. */
void device_write(struct device *device, struct device_span to, const void *bytes);

/* The two ranges must not overlap. */
void device_copy(struct device *device, struct device_span to, device_buffer from,
                 uint64_t from_offset_bytes);

/* The offset and the size are multiples of 4. */
void device_fill(struct device *device, struct device_span to, uint32_t word);

struct device_arg {
    uint64_t value; /* a 64-bit scalar; or a device_buffer, where 0 passes a null pointer */
    bool is_buffer;
};

typedef uint64_t device_ticket; /* 0 is none */

struct device_launch {
    device_program program; /* BUILT, or else the launch waits for the build */
    const char *kernel;
    uint32_t dims; /* 1 to 3 */
    /* Rounded up to whole groups, so kernels must check their own bounds. Any 0 launches nothing.
     */
    uint64_t extent[3];
    uint64_t offset[3];
    /* All zeros leave the shape to the helper. */
    uint32_t group[3];
    uint32_t arg_count; /* at most GPULOOP_MAX_ARGS */
    const struct device_arg *args;
    device_ticket ticket; /* has the device time the kernel, which costs a few launches' time */
};

void device_launch(struct device *device, const struct device_launch *launch);

enum { DEVICE_TICKETS = 256 };

/* On the device's own clock. */
struct device_interval {
    uint64_t start_ns, end_ns;
};

/* Use tickets in order, and ask for each one's time before DEVICE_TICKETS more are taken. */
device_ticket device_new_ticket(struct device *device);

/* False until a call that waits has seen the kernel end. Gives zeros if it was not timed. */
bool device_timing(struct device *device, device_ticket ticket, struct device_interval *interval);

/* Finishes, and returns the seconds that kernels have run since the last call; 0 after an error.
 * This is the time that the device had kernels to run, so it includes the launch latency. Free just
 * after device_finish or a small read in order. */
double device_kernel_s(struct device *device);

/* ---- Transfers. ----
 *
 * A transfer `after` a fence waits only for the commands before that fence, and overlaps those
 * queued since, which must not conflict with it. Later commands still wait for it. To stream:
 *
 *     for each chunk k:
 *         device_upload(in[k % sets], ..., done[k - sets], or a fence from before the loop);
 *         device_launch(...);
 *         done[k] = device_fence();
 *         device_read(status[(k - 1) % sets], ..., done[k - 1]);
 *         device_download(out[(k - 1) % sets], ..., done[k - 1]);
 *
 * With three sets and downloads two chunks behind, a balanced job ran 1.8 times as fast as in turn
 * on an H200 (bench/copy-speed.c).
 *
 * Take a fence after device_buffer_new, since a pooled buffer may still be in use before it. */

typedef uint64_t device_fence_id;
#define DEVICE_IN_ORDER ((device_fence_id)0) /* after everything queued so far */

/* Queued. Fences need no freeing; one that is more than 64 old may wait longer than it must. */
device_fence_id device_fence(struct device *device);

/* Returns once the host's bytes have been read, before they reach the device. */
void device_upload(struct device *device, struct device_span to, const void *host,
                   device_fence_id after);

/* The same, for a range that may be partly unmapped. DEVICE_UNREADABLE leaves `to` undefined. */
enum device_result device_upload_unproven(struct device *device, struct device_span to,
                                          uintptr_t address, device_fence_id after);

/* Waits, and copies to `host`. Cheapest up to DEVICE_SMALL_BYTES, where an error leaves `host`
 * untouched; a larger read may have been done in part. */
enum device_result device_read(struct device *device, struct device_span from, void *host,
                               device_fence_id after);

/* Receives `size_bytes` good bytes, found `position_bytes` from the start of the span. The position
 * is a multiple of 4096, and `bytes` is aligned to 64 and valid only during the call. It must not
 * call this module. */
typedef void device_sink(void *context, uint64_t position_bytes, const unsigned char *bytes,
                         size_t size_bytes);

enum device_delivery {
    DEVICE_PARALLEL, /* in any order, on the caller and on copy threads that block all signals */
    DEVICE_ORDERED   /* in ascending order, on the calling thread */
};

/* Hands each byte to `sink` once, and returns when all calls have. Nothing is delivered if an
 * earlier command failed, but a failure half-way leaves some pieces delivered. */
enum device_result device_download(struct device *device, struct device_span from,
                                   device_sink *sink, void *context, enum device_delivery delivery,
                                   device_fence_id after);

/* ---- Host memory. None of these needs a device. ---- */

/* memcpy that bypasses the cache. The fast way for a sink to store part of a large download. */
void device_host_stream(void *to, const void *from, size_t size_bytes);

/* Copies from `address` up to the first unreadable page, and returns how many bytes that was. */
size_t device_host_read(void *to, uintptr_t address, size_t size_bytes);

/* How many of the `size_bytes` from `address` on are readable, without a gap. */
size_t device_host_readable(uintptr_t address, size_t size_bytes);

/* How many of the `size_bytes` that end just before `end` are, counting backwards. */
size_t device_host_readable_before(uintptr_t end, size_t size_bytes);

#endif
