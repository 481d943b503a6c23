/* The threads that help with large copies, shared by all devices. They block every signal, and
 * exit when idle, so that they cannot outlast a main thread that ends with pthread_exit. */
#ifndef GPULOOP_DEVICE_COPY_THREADS_H
#define GPULOOP_DEVICE_COPY_THREADS_H

#include <stdbool.h>

struct transfer;
typedef void copy_task(struct transfer *transfer);

/* Offers `task` to at most `count` threads. None need take it, so the caller must be able to do
 * all the work itself. If this returns true, call copy_threads_join. */
bool copy_threads_offer(copy_task *task, struct transfer *transfer, unsigned count);

/* Withdraws the offer, and waits for the threads that took it. */
void copy_threads_join(void);

#endif
