/* The memory that a program shares with its helper, and the commands that pass through it.
 *
 * The program writes commands into a ring, and the helper answers by advancing counters. Either
 * side spins briefly and then sleeps on a futex. Both come from one build, so the layout may change
 * freely as long as PROTOCOL_VERSION does too. */
#ifndef GPULOOP_DEVICE_PROTOCOL_H
#define GPULOOP_DEVICE_PROTOCOL_H

#include "runtime/device/device.h"

#include <limits.h>
#include <stdalign.h>
#include <stdatomic.h>

enum {
    PROTOCOL_VERSION = 2,
    PROTOCOL_FD = 3, /* where the helper finds the shared memory */
    RING_BYTES = 1 << 20,
    COMMAND_MAX_BYTES = 16 << 10,
    /* On an H100, copies of 2 MiB moved 38 GB/s and copies of 4 MiB 44 GB/s. */
    SLOT_BYTES = 4 << 20,
    SLOTS = 8,
    WRITE_ARENA_BYTES = 512 << 10,
    FENCES = 64,
    MAX_PROGRAMS = 4096,
    MAX_BUFFERS = 1 << 14,
    KERNEL_NAME_BYTES = 256,
    HINT_BYTES = 512,
    BUILD_LOG_BYTES = 4080
};

enum command_op {
    COMMAND_WRAP, /* the next command is at the start of the ring */
    COMMAND_SOURCE,
    COMMAND_BUILD,
    COMMAND_BUFFER_NEW,
    COMMAND_BUFFER_RELEASE,
    COMMAND_WRITE,
    COMMAND_COPY,
    COMMAND_FILL,
    COMMAND_LAUNCH,
    COMMAND_FENCE,
    COMMAND_UPLOAD,   /* from the next upload slot; answered by `uploads` */
    COMMAND_DOWNLOAD, /* into the next download slot; answered by `downloads` */
    COMMAND_READ,     /* these three are answered by `replies` */
    COMMAND_FINISH,
    COMMAND_RECOVER
};

/* A build is a run of SOURCE commands, whose payloads add up to the options, a NUL, the source and
 * a NUL, and then BUILD. WRITE's payload is its bytes, and LAUNCH's a launch_payload. */
struct command {
    uint32_t op;
    uint32_t payload_bytes;
    struct device_span span;
    union {
        device_fence_id fence;
        device_program program;
        uint32_t word;
        struct {
            device_buffer buffer;
            uint64_t offset_bytes;
        } from;
    };
    alignas(8) unsigned char payload[];
};

/* The kernel's name follows the arguments. */
struct launch_payload {
    uint32_t dims, arg_count;
    uint64_t extent[3], offset[3];
    uint32_t group[3];
    device_ticket ticket;
    struct device_arg args[];
};

static inline uint32_t command_bytes(uint32_t payload_bytes)
{
    return ((uint32_t)sizeof(struct command) + payload_bytes + 63) & ~63U;
}

struct program_status {
    _Atomic uint32_t build; /* a device_build; publishes the rest */
    double build_s;
    char log[BUILD_LOG_BYTES];
};

struct timing {
    device_ticket ticket;
    struct device_interval interval;
};

/* Lets one side sleep until the other has news. */
struct doorbell {
    alignas(64) _Atomic uint32_t rings;
    _Atomic uint32_t sleepers;
};

/* What the device copies from and to. Pinned where that helps. */
struct staging {
    alignas(4096) unsigned char upload[SLOTS][SLOT_BYTES];
    unsigned char download[SLOTS][SLOT_BYTES];
    unsigned char write_arena[2][WRITE_ARENA_BYTES];
    unsigned char read[DEVICE_SMALL_BYTES];
};

struct shared {
    /* Set by the program before the helper starts. */
    uint32_t version;
    int32_t program_pid;
    bool mapping_holds_lock; /* see helper/lifeline.h */
    bool selection_from_environment;
    char selection[DEVICE_NAME_BYTES];
    char cache_directory[PATH_MAX]; /* "" for none */

    /* Set by the helper, and published by `state`. */
    uint32_t device_count, selected;
    struct device_info devices[DEVICE_MAX_DEVICES];
    double ready_s; /* on CLOCK_MONOTONIC */
    char advice[HINT_BYTES];
    char start_hint[2 * HINT_BYTES];
    char error_hint[HINT_BYTES]; /* published by `error` */

    alignas(64) _Atomic uint32_t state; /* a device_state */
    _Atomic uint32_t error;             /* a device_result */
    /* A robust futex: 0, then a thread's id, and FUTEX_OWNER_DIED once the helper is dead. */
    _Atomic uint32_t pulse;
    _Atomic bool dismissed; /* set by the program: the helper should exit */

    /* How many of each command have ended, well or with `error` set. */
    alignas(64) _Atomic uint64_t replies;
    _Atomic uint64_t uploads, downloads;
    double kernel_s; /* a running total, published by `replies` */

    struct timing timings[DEVICE_TICKETS]; /* by ticket, */
    _Atomic device_ticket last_timed;      /* and published by this */

    struct doorbell to_helper, to_program;
    alignas(64) _Atomic uint64_t written_bytes;
    alignas(64) _Atomic uint64_t consumed_bytes;
    alignas(64) unsigned char ring[RING_BYTES];

    struct program_status programs[MAX_PROGRAMS];
    struct staging staging;
};

#endif
