/* The cache of kernel binaries: DIRECTORY/kernels/<hash of the program>/<hash of the device>.
 *
 * A file holds its whole key and a checksum, so a collision, a torn write or a damaged disk is a
 * miss. Folders and files that belong to another user, or that others may write, are never used.
 * Any number of threads and processes may share it. Everything here may change errno. */
#ifndef GPULOOP_DEVICE_CACHE_H
#define GPULOOP_DEVICE_CACHE_H

#include "runtime/device/device.h"

#include <limits.h>

struct cache_key {
    const char *source, *options;
    const struct device_info *device;
};

struct cache_binary {
    unsigned char *bytes; /* from malloc, or null */
    size_t size_bytes;
};

/* GPULOOP_CACHE, XDG_CACHE_HOME/gpuloop or ~/.cache/gpuloop. False if there is none. */
bool cache_directory(char path[PATH_MAX]);

/* Of the source and the options. */
uint64_t cache_program_hash(struct cache_key key);

/* Whether a file is there, unread. A null device stands for any. */
bool cache_has(const char *directory, struct cache_key key);

struct cache_binary cache_load(const char *directory, struct cache_key key);

/* Does nothing if it cannot. */
void cache_store(const char *directory, struct cache_key key, struct cache_binary binary);

/* Removes the binary. Safe in a handler of SIGABRT. */
void cache_evict(const char *directory, struct cache_key key);

/* Waits for the program's lock, which several may hold unless it is `exclusive`. Returns a
 * descriptor to close, or -1 where there is no cache to lock. */
int cache_lock(const char *directory, struct cache_key key, bool exclusive);

#endif
