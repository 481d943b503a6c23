/* Reading host memory that may be unmapped, by having the kernel do it. */
#include "runtime/device/device.h"
#include "runtime/device/shelter.h"
#include "runtime/integers.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* Every page size is a multiple of this, and a pipe holds at least this much. */
enum { PAGE_BYTES = 4096, PROBES_PER_CALL = 128 };

/* Some container profiles refuse process_vm_readv. Then bytes go through a pipe, which a write
 * from an unreadable address fails to fill. */
static atomic_bool direct_read_refused;

struct reader {
    int pipe[2]; /* opened on first use */
    struct shelter shelter;
};

static struct reader reader_open(void)
{
    return (struct reader){{-1, -1}, shelter_enter()};
}

static void reader_close(const struct reader *reader)
{
    if (reader->pipe[0] >= 0) {
        close(reader->pipe[0]);
        close(reader->pipe[1]);
    }
    shelter_leave(reader->shelter);
}

static struct iovec range(uintptr_t address, size_t size_bytes)
{
    return (struct iovec){(void *)address, size_bytes};
}

/* How many bytes came, which may be fewer than are readable. These are raw system calls because a
 * sanitizer's wrappers would object to the addresses. */
static size_t read_directly(struct iovec to, const struct iovec *from, size_t count)
{
    if (direct_read_refused)
        return 0;
    long got_bytes = syscall(SYS_process_vm_readv, syscall(SYS_gettid), &to, 1L, from, count, 0L);
    if (got_bytes < 0 && errno != EFAULT && errno != ENOMEM)
        direct_read_refused = true;
    return got_bytes < 0 ? 0 : (size_t)got_bytes;
}

static bool read_within_page(struct reader *reader, struct iovec to, uintptr_t address)
{
    struct iovec from = range(address, to.iov_len);
    if (read_directly(to, &from, 1) == to.iov_len)
        return true;
    if (!direct_read_refused)
        return false;
    if (reader->pipe[0] < 0 && pipe2(reader->pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        return false;
    return syscall(SYS_write, reader->pipe[1], address, to.iov_len) == (long)to.iov_len &&
           read(reader->pipe[0], to.iov_base, to.iov_len) == (ssize_t)to.iov_len;
}

size_t device_host_read(void *to, uintptr_t address, size_t size_bytes)
{
    struct reader reader = reader_open();
    size_bytes = min_u64(size_bytes, UINTPTR_MAX - address);
    struct iovec from = range(address, size_bytes);
    size_t done_bytes = read_directly((struct iovec){to, size_bytes}, &from, 1);
    while (done_bytes < size_bytes) {
        uintptr_t next = address + done_bytes;
        struct iovec part = {(unsigned char *)to + done_bytes,
                             min_u64(size_bytes - done_bytes, PAGE_BYTES - next % PAGE_BYTES)};
        if (!read_within_page(&reader, part, next))
            break;
        done_bytes += part.iov_len;
    }
    reader_close(&reader);
    return done_bytes;
}

/* True if the kernel can fault in the whole range for reading, which is much faster than a read
 * from each page. False proves nothing. */
static bool populates(uintptr_t address, size_t size_bytes)
{
#ifdef MADV_POPULATE_READ
    uintptr_t start = address - address % PAGE_BYTES;
    /* Emulators accept any advice and ignore it, so the null page must be refused. */
    return syscall(SYS_madvise, start, address - start + size_bytes, MADV_POPULATE_READ) == 0 &&
           syscall(SYS_madvise, 0L, (long)PAGE_BYTES, MADV_POPULATE_READ) != 0;
#else
    (void)address;
    (void)size_bytes;
    return false;
#endif
}

/* How many of `pages` pages in a row are readable, going from the one at `first` in `direction`,
 * which is 1 or -1. */
static size_t count_readable_pages(uintptr_t first, size_t pages, int direction)
{
    struct reader reader = reader_open();
    uintptr_t step = (uintptr_t)((intptr_t)direction * PAGE_BYTES);
    unsigned char bytes[PROBES_PER_CALL];
    struct iovec probes[PROBES_PER_CALL];
    size_t done = 0;
    while (done < pages) {
        size_t count = min_u64(pages - done, PROBES_PER_CALL);
        for (size_t i = 0; i < count; i++)
            probes[i] = range(first + (done + i) * step, 1);
        if (count == PROBES_PER_CALL &&
            populates((uintptr_t)probes[direction > 0 ? 0 : count - 1].iov_base,
                      count * PAGE_BYTES)) {
            done += count;
            continue;
        }
        size_t got = read_directly((struct iovec){bytes, count}, probes, count);
        while (got < count &&
               read_within_page(&reader, (struct iovec){bytes, 1}, (uintptr_t)probes[got].iov_base))
            got++;
        done += got;
        if (got < count)
            break;
    }
    reader_close(&reader);
    return done;
}

size_t device_host_readable(uintptr_t address, size_t size_bytes)
{
    size_bytes = min_u64(size_bytes, UINTPTR_MAX - address);
    if (size_bytes == 0)
        return 0;
    size_t spanned = (address + size_bytes - 1) / PAGE_BYTES - address / PAGE_BYTES + 1;
    size_t before_bytes = address % PAGE_BYTES;
    size_t pages = count_readable_pages(address - before_bytes, spanned, 1);
    return pages ? min_u64(size_bytes, pages * PAGE_BYTES - before_bytes) : 0;
}

size_t device_host_readable_before(uintptr_t end, size_t size_bytes)
{
    size_bytes = min_u64(size_bytes, end);
    if (size_bytes == 0)
        return 0;
    uintptr_t last = end - 1;
    size_t spanned = last / PAGE_BYTES - (end - size_bytes) / PAGE_BYTES + 1;
    size_t after_bytes = PAGE_BYTES - 1 - last % PAGE_BYTES;
    size_t pages = count_readable_pages(last - last % PAGE_BYTES, spanned, -1);
    return pages ? min_u64(size_bytes, pages * PAGE_BYTES - after_bytes) : 0;
}
