/* Finding and starting the helper, so that the program cannot tell. Both may change errno. */
#ifndef GPULOOP_DEVICE_SPAWN_H
#define GPULOOP_DEVICE_SPAWN_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/* GPULOOP_HELPER; else relative to the file that holds this code; else where it was installed. */
bool spawn_find_helper(char path[PATH_MAX]);

/* Runs `path` in a session of its own, with `shared_file` as PROTOCOL_FD, /dev/null as its standard
 * streams and no other descriptor. It is not a child that wait or SIGCHLD reports. Returns 0 or an
 * error number. */
int spawn_helper(const char *path, int shared_file, pid_t *pid);

#endif
