#include "runtime/device/channel.h"

#include "runtime/device/wait.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

/* How often a sleeper looks for a dead helper, and how long a new one has to show a pulse. */
static const double check_interval_s = 0.02;
static const double first_pulse_s = 10;

/* ---- Forks. ---- */

/* True, on a page that the kernel clears in a child: this sees _Fork and raw clones too. The fork
 * handler covers kernels without MADV_WIPEONFORK. */
static bool *_Atomic original_process;

static void mark_forked(void)
{
    *original_process = false;
}

static void create_fork_mark(void)
{
    bool *mark =
        mmap(NULL, sizeof *mark, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mark == MAP_FAILED)
        return;
    *mark = true;
    madvise(mark, sizeof *mark, MADV_WIPEONFORK);
    original_process = mark;
    pthread_atfork(NULL, NULL, mark_forked);
}

bool channel_watch_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_fork_mark);
    return original_process != NULL;
}

bool channel_forked(void)
{
    const bool *mark = original_process;
    return mark && !*mark;
}

/* ---- State. ---- */

/* The slow check, for a helper that died before its pulse began or where none is kept. */
static void look_for_helper(struct device *device)
{
    int saved_errno = errno;
    bool silent = device->shared->pulse == 0 && wait_now_s() - device->started_s > first_pulse_s;
    if (silent || (kill(device->helper_pid, 0) != 0 && errno == ESRCH))
        device->lost = true;
    errno = saved_errno;
}

enum device_state device_state(struct device *device)
{
    if (!device)
        return DEVICE_COLD;
    if (channel_forked() || device->start_failure.reason)
        return DEVICE_FAILED;
    const struct shared *shared = device->shared;
    uint32_t pulse = shared->pulse;
    if (pulse == 0 && !device->lost)
        look_for_helper(device);
    if (device->lost || (pulse & FUTEX_OWNER_DIED) || shared->error == DEVICE_LOST)
        return DEVICE_FAILED;
    return (enum device_state)shared->state;
}

struct device_failure device_failure(struct device *device)
{
    if (!device)
        return (struct device_failure){"", ""};
    if (channel_forked())
        return (struct device_failure){"fork", "a forked child cannot use its parent's device"};
    if (device->start_failure.reason)
        return device->start_failure;

    const struct shared *shared = device->shared;
    bool failed = device_state(device) == DEVICE_FAILED;
    enum device_result error = (enum device_result)shared->error;
    if (shared->state == DEVICE_FAILED)
        return (struct device_failure){"no-device", shared->start_hint};
    if (error == DEVICE_LOST)
        return (struct device_failure){"device-lost", shared->error_hint};
    if (failed && shared->pulse == 0)
        return (struct device_failure){
            "no-helper", "gpuloop-device did not start, or is from another release of gpuloop"};
    if (failed)
        return (struct device_failure){
            "device-lost", "the helper process was killed, or the OpenCL driver crashed in it; "
                           "set GPULOOP_DRIVER_LOG to a file to keep the driver's messages"};
    if (error != DEVICE_OK)
        return (struct device_failure){
            error == DEVICE_OUT_OF_MEMORY ? "out-of-memory" : "device-error", shared->error_hint};
    const char *misuse = device->misuse;
    return misuse ? (struct device_failure){"device-error", misuse}
                  : (struct device_failure){"", ""};
}

enum device_result channel_result(struct device *device)
{
    if (device_state(device) != DEVICE_READY)
        return DEVICE_LOST;
    enum device_result error = (enum device_result)device->shared->error;
    return error == DEVICE_OK && device->misuse ? DEVICE_ERROR : error;
}

void channel_misuse(struct device *device, const char *hint)
{
    if (!device->misuse)
        device->misuse = hint;
}

/* ---- Waiting. ---- */

/* One of the two pointers is set. */
struct news {
    const _Atomic uint64_t *counter;
    const _Atomic uint32_t *word;
    uint64_t value;
};

static bool has_come(struct news news)
{
    return news.counter ? *news.counter >= news.value : *news.word != news.value;
}

static bool sleep_until(struct device *device, struct news news)
{
    struct doorbell *bell = &device->shared->to_program;
    while (device_state(device) != DEVICE_FAILED) {
        uint32_t armed = doorbell_arm(bell);
        if (has_come(news)) {
            doorbell_disarm(bell);
            return true;
        }
        doorbell_sleep(bell, armed, check_interval_s);
        if (!has_come(news))
            look_for_helper(device);
    }
    return false;
}

bool channel_await(struct device *device, const _Atomic uint64_t *counter, uint64_t target)
{
    struct news news = {.counter = counter, .value = target};
    if (has_come(news))
        return true;
    if (device->spin_s < 0)
        device->spin_s = wait_spin_s(device_info(device));
    double start_s = wait_now_s();
    double spun_s = 0;
    while (spun_s < device->spin_s) {
        wait_relax(spun_s);
        if (has_come(news))
            return true;
        spun_s = wait_now_s() - start_s;
    }
    return sleep_until(device, news);
}

bool channel_await_change(struct device *device, const _Atomic uint32_t *word, uint32_t value)
{
    return sleep_until(device, (struct news){.word = word, .value = value});
}

/* ---- The ring. ---- */

static bool make_room(struct device *device, uint32_t size_bytes)
{
    uint64_t end = device->written_bytes + size_bytes;
    if (end - device->consumed_bytes <= RING_BYTES)
        return true;
    /* Waiting for more than is needed spares a wait for every command that follows. */
    if (!channel_await(device, &device->shared->consumed_bytes, end - RING_BYTES + RING_BYTES / 4))
        return false;
    device->consumed_bytes = device->shared->consumed_bytes;
    return true;
}

static struct command *next_command(const struct device *device)
{
    return (struct command *)&device->shared->ring[device->written_bytes % RING_BYTES];
}

struct command *channel_reserve(struct device *device, enum command_op op, uint32_t payload_bytes)
{
    if (device_state(device) != DEVICE_READY)
        return NULL;
    uint32_t size_bytes = command_bytes(payload_bytes);
    uint32_t to_end_bytes = RING_BYTES - (uint32_t)(device->written_bytes % RING_BYTES);
    uint32_t skipped_bytes = size_bytes > to_end_bytes ? to_end_bytes : 0;
    if (!make_room(device, skipped_bytes + size_bytes))
        return NULL;
    if (skipped_bytes) {
        next_command(device)->op = COMMAND_WRAP;
        device->written_bytes += skipped_bytes;
    }
    struct command *command = next_command(device);
    *command = (struct command){.op = op, .payload_bytes = payload_bytes};
    return command;
}

void channel_send(struct device *device, const struct command *command)
{
    device->written_bytes += command_bytes(command->payload_bytes);
    device->shared->written_bytes = device->written_bytes;
    doorbell_ring(&device->shared->to_helper);
}

bool channel_post(struct device *device, struct command command)
{
    struct command *room = channel_reserve(device, (enum command_op)command.op, 0);
    if (!room)
        return false;
    *room = command;
    channel_send(device, room);
    return true;
}

enum device_result channel_request(struct device *device, struct command command)
{
    if (channel_post(device, command) &&
        channel_await(device, &device->shared->replies, ++device->requests) &&
        command.fence == DEVICE_IN_ORDER)
        device->settled_bytes = device->written_bytes;
    return channel_result(device);
}
