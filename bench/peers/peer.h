/* The host side that the hand-written OpenCL programs share.
 *
 * There is one device and one in-order queue. Data starts and ends in malloc'd memory, as in the
 * plain programs, and crosses through a ring of pinned buffers that threads fill and drain while
 * the bus is busy. Every failure ends the program with a message. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

/* Takes the first GPU of any platform, or else any device, and prints its name on stderr. Builds
 * the file named as the running program plus ".cl", with the host's exact arithmetic. */
void peer_open(void);
/* The same without a program. */
cl_command_queue peer_open_device(void);

/* These last until the program ends. */
cl_kernel peer_kernel(const char *name);
cl_mem peer_buffer(size_t size_bytes);

/* Sets a kernel's first arguments to `ints`, and the following ones to `buffers`. */
void peer_arguments(cl_kernel kernel, const cl_int *ints, cl_uint int_count, const cl_mem *buffers,
                    cl_uint buffer_count);

/* Queues at least x by y work-items, in whole groups of group_x by group_y. */
void peer_launch(cl_kernel kernel, size_t x, size_t y, size_t group_x, size_t group_y);

/* `from` may be reused on return. */
void peer_upload(cl_mem to, const void *from, size_t size_bytes);
void peer_copy(cl_mem to, cl_mem from, size_t size_bytes);

/* Waits for everything queued before it. */
void peer_download(void *to, cl_mem from, size_t size_bytes);

#endif
