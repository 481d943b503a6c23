/* The program's side of a device: its state, the command ring, and waiting for answers. Locks are
 * as in device.h. */
#ifndef GPULOOP_DEVICE_CHANNEL_H
#define GPULOOP_DEVICE_CHANNEL_H

#include "runtime/device/buffer.h"
#include "runtime/device/program.h"
#include "runtime/device/protocol.h"

#include <sys/types.h>

struct device {
    struct shared *shared; /* unmapped in a forked child, and null if the start failed early */
    pid_t helper_pid;
    double started_s;
    double spin_s; /* negative until the first wait */

    struct device_failure start_failure; /* a null reason if the helper was started */
    char start_hint[PATH_MAX + HINT_BYTES];
    _Atomic bool lost;
    const char *_Atomic misuse; /* the hint of a sticky error that was found on this side */

    uint64_t written_bytes, consumed_bytes; /* of the ring; the second may lag */
    uint64_t settled_bytes;                 /* every command before this is known to have ended */
    uint64_t requests, uploads, downloads;  /* commands sent, to compare with the answers */
    device_fence_id last_fence;
    device_ticket last_ticket;
    double reported_kernel_s;

    struct buffer_table buffers;
    struct program_table programs;
};

/* Makes later forks visible to channel_forked. False without memory. */
bool channel_watch_forks(void);

/* Whether this process was forked from one that had called channel_watch_forks. */
bool channel_forked(void);

/* The sticky error, or LOST for a device that is not READY. */
enum device_result channel_result(struct device *device);

/* Sets the sticky error, for a command that breaks the contract. `hint` is static. */
void channel_misuse(struct device *device, const char *hint);

/* Room for one command, to fill in and then send; null if the device is not READY. */
struct command *channel_reserve(struct device *device, enum command_op op, uint32_t payload_bytes);
void channel_send(struct device *device, const struct command *command);

/* Sends a command that has no payload; false if the device is not READY. */
bool channel_post(struct device *device, struct command command);

/* Sends a command that has a reply, and waits for that. */
enum device_result channel_request(struct device *device, struct command command);

/* Wait until a counter of the helper's reaches `target`, or a word of its differs from `value`.
 * False if the device fails first. */
bool channel_await(struct device *device, const _Atomic uint64_t *counter, uint64_t target);
bool channel_await_change(struct device *device, const _Atomic uint32_t *word, uint32_t value);

#endif
