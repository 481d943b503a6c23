/* Small files that many processes share: the profile and the history. Failures set errno. */
#ifndef GPULOOP_COST_MODEL_FILES_H
#define GPULOOP_COST_MODEL_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { FILES_PATH_BYTES = 4096 };

/* A variable's value; null if it is unset or empty, or the program is set-user-ID. */
const char *files_setting(const char *variable);

/* Where gpuloop-calibrate writes: GPULOOP_PROFILE, or under XDG_CONFIG_HOME. False without a home.
 */
bool files_profile_path(char path[FILES_PATH_BYTES]);

/* GPULOOP_CACHE, or under XDG_CACHE_HOME. False without a home. */
bool files_cache_path(char path[FILES_PATH_BYTES]);

enum files_trust {
    FILES_ANYONE,
    FILES_OWN /* only what no other user can have written; anything else is EPERM */
};

/* Reads a whole regular file, and returns its size or -1. Too large a file is EFBIG. */
ssize_t files_read(const char *path, enum files_trust trust, char *text, size_t room_bytes);

/* Creates the missing directories above `path`. */
bool files_make_parents(const char *path, mode_t mode);

/* Writes beside `path` and renames, so readers see the old bytes or the new. */
bool files_replace(const char *path, mode_t mode, const char *text, size_t size_bytes);

#endif
