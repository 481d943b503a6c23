/* Holds signals back while threads work on the program's memory, so that a handler never sees it
 * half done, and cannot jump out from under them. Signals that a fault raises are never blocked.
 * None of these changes errno. */
#ifndef GPULOOP_RUNTIME_SIGNALS_H
#define GPULOOP_RUNTIME_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

void signals_block_all(sigset_t *saved);

/* The same, but for the signals by which users end a program that has no handler for them.
 * This takes a few system calls more, so it is for work that may be long. */
void signals_block_handled(sigset_t *saved);

void signals_restore(const sigset_t *saved);

bool signals_is_handled(int number);

#endif
