/* Unproven ranges stop at the first bad page, with process_vm_readv and without it. */
#include "device-fixture.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { GOOD_BYTES = 3 << 20 };

static void probes_and_uploads(void)
{
    struct device *device = ready_device();
    /* Forbidden, good, unmapped. */
    size_t page = (size_t)getpagesize();
    unsigned char *block =
        mmap(NULL, GOOD_BYTES + 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    unsigned char *good = block + page;
    unsigned char *pattern = noise(GOOD_BYTES, 3);
    unsigned char *copy = malloc(2 * GOOD_BYTES);
    CHECK(mprotect(good, GOOD_BYTES, PROT_READ | PROT_WRITE) == 0);
    memcpy(good, pattern, GOOD_BYTES);
    CHECK(munmap(good + GOOD_BYTES, page) == 0);
    uintptr_t start = (uintptr_t)good;
    uintptr_t end = start + GOOD_BYTES;

    errno = EDOM;
    CHECK(device_host_readable(start + 5, SIZE_MAX) == GOOD_BYTES - 5);
    CHECK(device_host_readable(start + 5, 10000) == 10000);
    CHECK(device_host_readable(start - 1, 100) == 0);
    CHECK(device_host_readable(0, 100) == 0 && device_host_readable(UINTPTR_MAX - 9, 100) == 0);
    CHECK(device_host_readable_before(end - 5, SIZE_MAX) == GOOD_BYTES - 5);
    CHECK(device_host_readable_before(end, 10000) == 10000);
    CHECK(device_host_readable_before(end + 1, 100) == 0);
    CHECK(device_host_read(copy, start + 5, 2 * GOOD_BYTES) == GOOD_BYTES - 5);
    CHECK(memcmp(copy, pattern + 5, GOOD_BYTES - 5) == 0);
    CHECK(device_host_read(copy, start - 1, 8) == 0);

    struct device_span span = {device_buffer_new(device, GOOD_BYTES), 0, GOOD_BYTES};
    CHECK(device_upload_unproven(device, span, start + 1, DEVICE_IN_ORDER) == DEVICE_UNREADABLE);
    CHECK(device_upload_unproven(device, span, start - 1, DEVICE_IN_ORDER) == DEVICE_UNREADABLE);
    CHECK(device_upload_unproven(device, span, start, DEVICE_IN_ORDER) == DEVICE_OK);
    CHECK(device_read(device, span, copy, DEVICE_IN_ORDER) == DEVICE_OK);
    CHECK(memcmp(copy, pattern, GOOD_BYTES) == 0);
    CHECK(errno == EDOM);
    free(pattern);
    free(copy);
}

/* As a container's profile would, on a kernel that has such filters. */
static void without_process_vm_readv(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
        prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &program) == 0)
        probes_and_uploads();
}

int main(void)
{
    require_opencl();
    in_child(probes_and_uploads);
    in_child(without_process_vm_readv);
    return 0;
}
