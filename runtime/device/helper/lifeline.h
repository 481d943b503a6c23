/* How each process learns that the other has gone, at no cost to the program of a descriptor (which
 * it might close) or a thread (which would outlive pthread_exit).
 *
 * The program locks the shared file through an open file description that only its mapping keeps
 * open. Exit, exec and munmap all drop that lock, and a forked child does not inherit the mapping.
 * The helper waits for the lock, and also watches the program's process id, for systems where the
 * mapping does not hold it.
 *
 * The other way, `pulse` is a robust futex, which the kernel marks when the helper dies. */
#ifndef GPULOOP_HELPER_LIFELINE_H
#define GPULOOP_HELPER_LIFELINE_H

#include "runtime/device/protocol.h"

/* Starts threads that end this process when the program has gone; false if it cannot. */
bool lifeline_start(struct shared *shared);

#endif
