/* Device buffers by handle. The program has checked every handle and span. Main thread only. */
#ifndef GPULOOP_HELPER_MEMORY_H
#define GPULOOP_HELPER_MEMORY_H

#include "runtime/device/helper/session.h"

struct memory {
    const struct session *session;
    uint64_t releases; /* changes whenever a handle may have come to mean another buffer */
    struct {
        cl_mem object;
        uint64_t size_bytes;
    } buffers[MAX_BUFFERS];
};

/* The buffer is created when it is first used. */
void memory_declare(struct memory *memory, device_buffer buffer, uint64_t size_bytes);

/* Null if the driver refuses it, which sets the sticky error. */
cl_mem memory_object(struct memory *memory, device_buffer buffer);

/* Frees the driver's memory; using the handle again creates it anew. */
void memory_release(struct memory *memory, device_buffer buffer);
void memory_release_all(struct memory *memory);

#endif
