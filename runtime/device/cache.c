#include "runtime/device/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1, KEY_PARTS = 5, NAME_BYTES = 48, MAX_FILE_BYTES = 256 << 20 };

/* Followed by the key's parts, each with its NUL, and then the binary. */
struct file_header {
    char magic[8];
    uint64_t version, binary_bytes, binary_hash;
};

static const uint64_t hash_seed = 0xcbf29ce484222325U;

/* FNV-1a. */
static uint64_t hash_bytes(uint64_t hash, const unsigned char *bytes, size_t size_bytes)
{
    for (size_t i = 0; i < size_bytes; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3U;
    return hash;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, (const unsigned char *)text, strlen(text) + 1);
}

uint64_t cache_program_hash(struct cache_key key)
{
    return hash_text(hash_text(hash_seed, key.options), key.source);
}

static void name_file(char name[NAME_BYTES], const struct device_info *device)
{
    uint64_t hash = hash_text(hash_text(hash_seed, device->name), device->platform);
    (void)snprintf(name, NAME_BYTES, "%016" PRIx64, hash_text(hash, device->driver));
}

struct key_parts {
    const char *text[KEY_PARTS];
};

static struct key_parts parts_of(struct cache_key key)
{
    return (struct key_parts){
        {key.device->name, key.device->platform, key.device->driver, key.options, key.source}};
}

static struct file_header header_of(struct cache_binary binary)
{
    return (struct file_header){"gpuloop", FORMAT_VERSION, binary.size_bytes,
                                hash_bytes(hash_seed, binary.bytes, binary.size_bytes)};
}

/* ---- Folders. ---- */

bool cache_directory(char path[PATH_MAX])
{
    const char *named = secure_getenv("GPULOOP_CACHE");
    if (named && *named)
        return snprintf(path, PATH_MAX, "%s", named) < PATH_MAX;
    const char *caches = secure_getenv("XDG_CACHE_HOME");
    if (caches && *caches == '/')
        return snprintf(path, PATH_MAX, "%s/gpuloop", caches) < PATH_MAX;
    const char *home = secure_getenv("HOME");
    return home && *home == '/' && snprintf(path, PATH_MAX, "%s/.cache/gpuloop", home) < PATH_MAX;
}

static bool is_private(const struct stat *file)
{
    return file->st_uid == geteuid() && !(file->st_mode & (S_IWGRP | S_IWOTH));
}

static int open_private_folder(int parent, const char *name, bool create)
{
    if (create)
        mkdirat(parent, name, S_IRWXU);
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    if (folder >= 0 && (fstat(folder, &status) != 0 || !is_private(&status))) {
        close(folder);
        return -1;
    }
    return folder;
}

/* Opens a private folder inside `parent`, which it closes. Passes on a parent of -1. */
static int descend(int parent, const char *name, bool create)
{
    if (parent < 0)
        return -1;
    int folder = open_private_folder(parent, name, create);
    close(parent);
    return folder;
}

static void create_parents(const char *directory)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s", directory);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

static int open_program_folder(const char *directory, struct cache_key key, bool create)
{
    if (!*directory)
        return -1;
    if (create)
        create_parents(directory);
    char name[NAME_BYTES];
    (void)snprintf(name, sizeof name, "%016" PRIx64, cache_program_hash(key));
    int root = open_private_folder(AT_FDCWD, directory, create);
    return descend(descend(root, "kernels", create), name, create);
}

/* ---- Reading. ---- */

/* Closes `folder`. Files being written have a leading dot. */
static bool holds_any_file(int folder)
{
    DIR *listing = fdopendir(folder);
    if (!listing) {
        close(folder);
        return false;
    }
    const struct dirent *entry = NULL;
    do
        entry = readdir(listing);
    while (entry && entry->d_name[0] == '.');
    bool found = entry != NULL;
    closedir(listing);
    return found;
}

/* Closes `folder`. */
static int open_entry(int folder, const struct device_info *device, size_t *size_bytes)
{
    char name[NAME_BYTES];
    name_file(name, device);
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    close(folder);
    if (file < 0)
        return -1;
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || !is_private(&status) ||
        status.st_size <= (off_t)sizeof(struct file_header) || status.st_size > MAX_FILE_BYTES) {
        close(file);
        return -1;
    }
    *size_bytes = (size_t)status.st_size;
    return file;
}

bool cache_has(const char *directory, struct cache_key key)
{
    int folder = open_program_folder(directory, key, false);
    if (folder < 0)
        return false;
    if (!key.device)
        return holds_any_file(folder);
    size_t size_bytes = 0;
    int file = open_entry(folder, key.device, &size_bytes);
    if (file >= 0)
        close(file);
    return file >= 0;
}

/* Reduces a file's contents to its binary; false if they are damaged or for another key. */
static bool unwrap(struct cache_binary *contents, struct cache_key key)
{
    struct cache_binary rest = {contents->bytes + sizeof(struct file_header),
                                contents->size_bytes - sizeof(struct file_header)};
    struct key_parts parts = parts_of(key);
    for (int i = 0; i < KEY_PARTS; i++) {
        size_t part_bytes = strlen(parts.text[i]) + 1;
        if (part_bytes >= rest.size_bytes || memcmp(rest.bytes, parts.text[i], part_bytes) != 0)
            return false;
        rest.bytes += part_bytes;
        rest.size_bytes -= part_bytes;
    }
    struct file_header expected = header_of(rest);
    if (memcmp(contents->bytes, &expected, sizeof expected) != 0)
        return false;
    memmove(contents->bytes, rest.bytes, rest.size_bytes);
    contents->size_bytes = rest.size_bytes;
    return true;
}

struct cache_binary cache_load(const char *directory, struct cache_key key)
{
    struct cache_binary contents = {0};
    int folder = open_program_folder(directory, key, false);
    int file = folder < 0 ? -1 : open_entry(folder, key.device, &contents.size_bytes);
    if (file < 0)
        return contents;
    contents.bytes = malloc(contents.size_bytes);
    if (!contents.bytes ||
        read(file, contents.bytes, contents.size_bytes) != (ssize_t)contents.size_bytes ||
        !unwrap(&contents, key)) {
        free(contents.bytes);
        contents = (struct cache_binary){0};
    }
    close(file);
    return contents;
}

/* ---- Writing. ---- */

static bool write_whole(int file, const void *bytes, size_t size_bytes)
{
    return write(file, bytes, size_bytes) == (ssize_t)size_bytes;
}

/* Closes `file`. */
static bool write_entry(int file, struct cache_key key, struct cache_binary binary)
{
    struct file_header header = header_of(binary);
    struct key_parts parts = parts_of(key);
    bool written = write_whole(file, &header, sizeof header);
    for (int i = 0; written && i < KEY_PARTS; i++)
        written = write_whole(file, parts.text[i], strlen(parts.text[i]) + 1);
    written = written && write_whole(file, binary.bytes, binary.size_bytes);
    return close(file) == 0 && written;
}

void cache_store(const char *directory, struct cache_key key, struct cache_binary binary)
{
    int folder = open_program_folder(directory, key, true);
    if (folder < 0)
        return;
    char name[NAME_BYTES];
    char aside[NAME_BYTES];
    name_file(name, key.device);
    (void)snprintf(aside, sizeof aside, ".%.16s.%d", name, (int)gettid());
    int file = openat(folder, aside, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC,
                      S_IRUSR | S_IWUSR);
    if (file >= 0 &&
        (!write_entry(file, key, binary) || renameat(folder, aside, folder, name) != 0))
        unlinkat(folder, aside, 0);
    close(folder);
}

void cache_evict(const char *directory, struct cache_key key)
{
    int folder = open_program_folder(directory, key, false);
    if (folder < 0)
        return;
    char name[NAME_BYTES];
    name_file(name, key.device);
    unlinkat(folder, name, 0);
    close(folder);
}

int cache_lock(const char *directory, struct cache_key key, bool exclusive)
{
    int folder = open_program_folder(directory, key, exclusive);
    if (folder >= 0)
        flock(folder, exclusive ? LOCK_EX : LOCK_SH);
    return folder;
}
