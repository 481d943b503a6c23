/* Starting and ending a device, and what the helper found. */
#include "runtime/device/cache.h"
#include "runtime/device/channel.h"
#include "runtime/device/shelter.h"
#include "runtime/device/spawn.h"
#include "runtime/device/wait.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static void fail_start(struct device *device, const char *reason, const char *what,
                       const char *cause)
{
    (void)snprintf(device->start_hint, sizeof device->start_hint, "%s: %s", what, cause);
    device->start_failure = (struct device_failure){reason, device->start_hint};
}

static const char *error_text(int error)
{
    return strerror(error);
}

static int create_shared_file(void)
{
    /* Passing this limit would raise SIGXFSZ in the program. */
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur < sizeof(struct shared)) {
        errno = EFBIG;
        return -1;
    }
    int file = memfd_create("gpuloop", MFD_CLOEXEC);
    if (file >= 0 && ftruncate(file, sizeof(struct shared)) != 0) {
        close(file);
        return -1;
    }
    return file;
}

/* Maps `file` through a second open file description, which holds a lock and is then kept open by
 * the mapping alone. helper/lifeline.h says why. */
static struct shared *map_shared_file(int file)
{
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    int holder = open(path, O_RDWR | O_CLOEXEC);
    if (holder >= 0)
        flock(holder, LOCK_EX | LOCK_NB);
    struct shared *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED,
                                 holder >= 0 ? holder : file, 0);
    if (holder >= 0)
        close(holder);
    if (shared == MAP_FAILED)
        return NULL;
    madvise(shared, sizeof *shared, MADV_DONTFORK);
    madvise(shared, sizeof *shared, MADV_DONTDUMP);
    shared->mapping_holds_lock = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    return shared;
}

static void describe_request(struct shared *shared, const char *selection)
{
    shared->version = PROTOCOL_VERSION;
    shared->program_pid = getpid();
    shared->selection_from_environment = !selection;
    if (!selection)
        selection = secure_getenv("GPULOOP_DEVICE");
    (void)snprintf(shared->selection, sizeof shared->selection, "%s", selection ? selection : "");
    if (!cache_directory(shared->cache_directory))
        shared->cache_directory[0] = '\0';
    shared->state = DEVICE_STARTING;
}

static void start_helper(struct device *device, const char *selection)
{
    const char *limit = secure_getenv("GPULOOP_MEMORY_LIMIT");
    if (!buffer_table_init(&device->buffers, limit)) {
        fail_start(device, "bad-setting",
                   "GPULOOP_MEMORY_LIMIT is not a size such as 1048576, 512M or 4G", limit);
        return;
    }
    char path[PATH_MAX];
    if (!spawn_find_helper(path)) {
        fail_start(device, "no-helper",
                   "cannot find libexec/gpuloop/gpuloop-device beside the library",
                   "copy the whole installed tree, or name the file in GPULOOP_HELPER");
        return;
    }
    int file = create_shared_file();
    if (file >= 0)
        device->shared = map_shared_file(file);
    if (device->shared) {
        describe_request(device->shared, selection);
        int error = spawn_helper(path, file, &device->helper_pid);
        if (error)
            fail_start(device, "no-helper", path, error_text(error));
    } else {
        fail_start(device, "no-helper", "cannot create shared memory", error_text(errno));
    }
    if (file >= 0)
        close(file);
}

struct device *device_start(const char *selection)
{
    struct shelter shelter = shelter_enter();
    struct device *device = channel_watch_forks() ? calloc(1, sizeof *device) : NULL;
    if (device && !channel_forked()) {
        device->started_s = wait_now_s();
        device->spin_s = -1;
        start_helper(device, selection);
    }
    shelter_leave(shelter);
    return device;
}

static struct shared *mapped(const struct device *device)
{
    return device && !channel_forked() ? device->shared : NULL;
}

void device_free(struct device *device)
{
    if (!device)
        return;
    struct shelter shelter = shelter_enter();
    struct shared *shared = mapped(device);
    if (shared) {
        shared->dismissed = true;
        doorbell_ring(&shared->to_helper);
        munmap(shared, sizeof *shared);
    }
    buffer_table_clear(&device->buffers);
    program_table_clear(&device->programs);
    free(device);
    shelter_leave(shelter);
}

bool device_wait(struct device *device)
{
    if (device_state(device) == DEVICE_STARTING)
        channel_await_change(device, &device->shared->state, DEVICE_STARTING);
    return device_state(device) == DEVICE_READY;
}

/* The shared memory, once the helper has said what it found. */
static const struct shared *surveyed(const struct device *device)
{
    const struct shared *shared = mapped(device);
    return shared && shared->state != DEVICE_STARTING ? shared : NULL;
}

const struct device_info *device_list(const struct device *device, uint32_t *count)
{
    const struct shared *shared = surveyed(device);
    *count = shared ? shared->device_count : 0;
    return shared ? shared->devices : NULL;
}

const struct device_info *device_info(const struct device *device)
{
    const struct shared *shared = surveyed(device);
    return shared && shared->state == DEVICE_READY ? &shared->devices[shared->selected] : NULL;
}

const char *device_advice(const struct device *device)
{
    const struct shared *shared = surveyed(device);
    return shared ? shared->advice : "";
}

double device_start_s(const struct device *device)
{
    return device_info(device) ? device->shared->ready_s - device->started_s : 0;
}
