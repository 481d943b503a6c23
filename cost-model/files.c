#include "cost-model/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

const char *files_setting(const char *variable)
{
    const char *value = secure_getenv(variable);
    return value && *value ? value : NULL;
}

static bool join(char path[FILES_PATH_BYTES], const char *a, const char *b, const char *c)
{
    if (snprintf(path, FILES_PATH_BYTES, "%s%s%s", a, b, c) < FILES_PATH_BYTES)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

/* The XDG rule: a relative directory counts as unset. */
static bool xdg_path(char path[FILES_PATH_BYTES], const char *variable, const char *under_home,
                     const char *tail)
{
    const char *base = files_setting(variable);
    if (base && *base == '/')
        return join(path, base, "", tail);
    const char *home = files_setting("HOME");
    if (home)
        return join(path, home, under_home, tail);
    errno = ENOENT;
    return false;
}

bool files_profile_path(char path[FILES_PATH_BYTES])
{
    const char *named = files_setting("GPULOOP_PROFILE");
    return named ? join(path, named, "", "")
                 : xdg_path(path, "XDG_CONFIG_HOME", "/.config", "/gpuloop/profile");
}

bool files_cache_path(char path[FILES_PATH_BYTES])
{
    const char *named = files_setting("GPULOOP_CACHE");
    return named ? join(path, named, "", "")
                 : xdg_path(path, "XDG_CACHE_HOME", "/.cache", "/gpuloop");
}

/* Returns 0 or an errno. */
static int refusal(int fd, enum files_trust trust, size_t room_bytes)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    if (trust == FILES_OWN && (status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH)))
        return EPERM;
    return (size_t)status.st_size > room_bytes ? EFBIG : 0;
}

ssize_t files_read(const char *path, enum files_trust trust, char *text, size_t room_bytes)
{
    /* Without O_NONBLOCK, opening a FIFO would hang the program. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY |
                            (trust == FILES_OWN ? O_NOFOLLOW : 0));
    if (fd < 0)
        return -1;
    int error = refusal(fd, trust, room_bytes);
    size_t size_bytes = 0;
    while (!error && size_bytes < room_bytes) {
        ssize_t got = read(fd, text + size_bytes, room_bytes - size_bytes);
        if (got == 0)
            break;
        if (got > 0)
            size_bytes += (size_t)got;
        else if (errno != EINTR)
            error = errno;
    }
    close(fd);
    errno = error;
    return error ? -1 : (ssize_t)size_bytes;
}

bool files_make_parents(const char *path, mode_t mode)
{
    char parent[FILES_PATH_BYTES];
    if (!*path || !join(parent, path, "", ""))
        return false;
    for (char *slash = parent; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (access(parent, F_OK) != 0 && mkdir(parent, mode) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}

static bool write_all(int fd, const char *text, size_t size_bytes)
{
    /* Passing the limit would raise SIGXFSZ in a program that asked for no such file. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size_bytes) {
        errno = EFBIG;
        return false;
    }
    while (size_bytes > 0) {
        ssize_t put = write(fd, text, size_bytes);
        if (put < 0 && errno != EINTR)
            return false;
        if (put > 0) {
            text += put;
            size_bytes -= (size_t)put;
        }
    }
    return true;
}

bool files_replace(const char *path, mode_t mode, const char *text, size_t size_bytes)
{
    char aside[FILES_PATH_BYTES];
    if (!join(aside, path, ".XXXXXX", ""))
        return false;
    int fd = mkostemp(aside, O_CLOEXEC);
    if (fd < 0)
        return false;
    (void)fchmod(fd, mode); /* some file systems have no modes */
    bool written = write_all(fd, text, size_bytes);
    if (close(fd) == 0 && written && rename(aside, path) == 0)
        return true;
    int error = errno;
    unlink(aside);
    errno = error;
    return false;
}
