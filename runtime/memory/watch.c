#include "runtime/memory/watch.h"

#include "runtime/device/shelter.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's interface, which the headers of older systems lack. */
enum { USER_MODE_ONLY = 1, FEATURE_UNPOPULATED = 1 << 13, FEATURE_ASYNC = 1 << 15 };
enum { IS_WATCHABLE = 1, IS_WRITTEN = 2, IS_FILE = 4, IS_PRESENT = 8, IS_SWAPPED = 16 };

struct scan {
    uint64_t size, flags, start, end, walk_end, found, found_capacity, max_pages;
    uint64_t inverted, all_of, any_of, returned;
};

struct found_pages {
    uint64_t start, end, categories;
};

#define SCAN_PAGEMAP _IOWR('f', 16, struct scan)

enum { FOUND_PER_SCAN = 64, HIGH_DESCRIPTOR = 1000, SPARE_DESCRIPTORS = 8 };

/* The program may close the descriptor, which ends all watching, and reuse its number. */
static struct {
    int file;
    struct stat status;
    bool is_tried, is_missing;
} watcher = {.file = -1};

static bool has_watcher(void)
{
    struct stat now;
    return watcher.file >= 0 && fstat(watcher.file, &now) == 0 &&
           now.st_dev == watcher.status.st_dev && now.st_ino == watcher.status.st_ino;
}

static int open_low(void)
{
    struct uffdio_api api = {.api = UFFD_API, .features = FEATURE_ASYNC | FEATURE_UNPOPULATED};
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
        limit.rlim_cur < HIGH_DESCRIPTOR + SPARE_DESCRIPTORS)
        return -1;
    int file = (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | USER_MODE_ONLY);
    if (file < 0 || ioctl(file, UFFDIO_API, &api) == 0)
        return file;
    close(file);
    return -1;
}

static bool could_open_watcher(void)
{
    if (watcher.is_tried)
        return !watcher.is_missing;
    int file = open_low();
    if (file >= 0)
        close(file);
    watcher.is_tried = true;
    watcher.is_missing = file < 0;
    return file >= 0;
}

/* It goes out of the way of the numbers that the program's own files would have had. Making room
 * there takes a threaded process several milliseconds, so it waits until the device is in use. */
static bool open_watcher(void)
{
    if (watcher.is_missing || has_watcher())
        return !watcher.is_missing;
    struct shelter shelter = shelter_enter();
    int file = open_low();
    watcher.file = file >= 0 ? fcntl(file, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR) : -1;
    if (file >= 0)
        close(file);
    shelter_leave(shelter);
    watcher.is_missing = watcher.file < 0 || fstat(watcher.file, &watcher.status) != 0;
    return !watcher.is_missing;
}

/* A filter may answer an unusual system call by killing, and hardware writes to pinned pages. */
static bool is_unfiltered_and_unpinned(void)
{
    FILE *file = fopen("/proc/self/status", "re");
    char line[256];
    int zeros = 0;
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "Seccomp:", 8) == 0 || strncmp(line, "VmPin:", 6) == 0)
            zeros += strtoull(strchr(line, ':') + 1, NULL, 10) == 0;
    if (file)
        fclose(file);
    return zeros == 2;
}

bool watch_is_sound(const struct mappings *mappings)
{
    for (size_t k = 0; k < mappings->count; k++)
        if (mappings->items[k].kind == MAPPING_DEVICE)
            return false;
    struct shelter shelter = shelter_enter();
    bool is_sound = !watcher.is_missing && is_unfiltered_and_unpinned() && could_open_watcher();
    shelter_leave(shelter);
    return is_sound;
}

static uint64_t page_bytes(void)
{
    return (uint64_t)sysconf(_SC_PAGESIZE);
}

/* Adds the parts of `span` whose pages are in the categories that `scan` asks for. */
static void find_pages(struct scan scan, struct span span, struct spans *parts)
{
    struct found_pages found[FOUND_PER_SCAN] = {0};
    struct shelter shelter = shelter_enter();
    int file = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    scan.size = sizeof scan;
    scan.start = round_down(span.lo, page_bytes());
    scan.end = round_up(span.hi, page_bytes());
    scan.found = (uintptr_t)found;
    scan.found_capacity = FOUND_PER_SCAN;
    scan.returned = IS_WATCHABLE;
    while (file >= 0 && scan.start < scan.end) {
        int count = ioctl(file, SCAN_PAGEMAP, &scan);
        for (int k = 0; k < count; k++)
            spans_add(parts, span_meet(span, (struct span){found[k].start, found[k].end}));
        if (count < FOUND_PER_SCAN)
            break;
        scan.start = found[count - 1].end;
    }
    if (file >= 0)
        close(file);
    shelter_leave(shelter);
}

/* All of it, since mremap fails on a range that has been split. */
enum watch_start watch_mapping(const struct mapping *mapping)
{
    struct spans known = {0};
    find_pages((struct scan){.all_of = IS_WATCHABLE},
               (struct span){mapping->span.lo, mapping->span.lo + 1}, &known);
    bool was_watched = known.count > 0;
    spans_free(&known);
    struct uffdio_register request = {.range = {mapping->span.lo, span_bytes(mapping->span)},
                                      .mode = UFFDIO_REGISTER_MODE_WP};
    if (!open_watcher() || ioctl(watcher.file, UFFDIO_REGISTER, &request) != 0)
        return WATCH_REFUSED;
    return was_watched ? WATCH_CONTINUED : WATCH_BEGUN;
}

struct span watch_pages_within(struct span span)
{
    return (struct span){round_up(span.lo, page_bytes()), round_down(span.hi, page_bytes())};
}

bool watch_protect(struct span pages)
{
    struct uffdio_writeprotect request = {.range = {pages.lo, span_bytes(pages)},
                                          .mode = UFFDIO_WRITEPROTECT_MODE_WP};
    return has_watcher() && ioctl(watcher.file, UFFDIO_WRITEPROTECT, &request) == 0;
}

/* A page that has been given back, as by MADV_DONTNEED, is neither present nor swapped. */
void watch_find_clean(struct span span, struct spans *clean)
{
    if (has_watcher())
        find_pages((struct scan){.inverted = IS_WRITTEN | IS_FILE,
                                 .all_of = IS_WATCHABLE | IS_WRITTEN | IS_FILE,
                                 .any_of = IS_PRESENT | IS_SWAPPED},
                   span, clean);
}
