/* The program cannot tell that it has a helper, and the helper never outlives it. */
#include "device-fixture.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>

static volatile sig_atomic_t signals_seen;

static void note_signal(int number)
{
    signals_seen |= 1 << number;
}

static void no_child_and_no_sigchld(void)
{
    signal(SIGCHLD, note_signal);
    errno = EDOM;
    struct device *device = ready_device();
    CHECK(errno == EDOM && computes(device));
    CHECK(wait(NULL) == -1 && errno == ECHILD);
    pid_t helper = device->helper_pid;
    device_free(device);
    await_end(helper);
    CHECK(wait(NULL) == -1 && errno == ECHILD && !signals_seen);
}

static void no_child_of_a_subreaper(void)
{
    if (prctl(PR_SET_CHILD_SUBREAPER, 1L) == 0)
        no_child_and_no_sigchld();
}

static void descriptors_are_the_programs(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && dup2(ends[1], STDOUT_FILENO) >= 0);
    int lowest_free = dup(0);
    close(lowest_free);
    struct device *device = ready_device();
    CHECK(dup(0) == lowest_free);
    close(ends[1]);
    close(STDOUT_FILENO);
    char byte = 0;
    CHECK(read(ends[0], &byte, 1) == 0);
    for (int file = 0; file < 1024; file++)
        close(file);
    CHECK(computes(device));
    CHECK(computes(ready_device()));
}

static void terminal_signals_miss_it(void)
{
    CHECK(setpgid(0, 0) == 0);
    signal(SIGINT, note_signal);
    struct device *device = ready_device();
    CHECK(kill(0, SIGINT) == 0 && signals_seen);
    CHECK(computes(device));
}

static void killed_helper_is_an_error(void)
{
    struct device *device = ready_device();
    struct device_span all = {device_buffer_new(device, 40 << 20), 0, 40 << 20};
    unsigned char *bytes = calloc(1, all.size_bytes);
    /* Stopped, it dies while the upload is waiting for a slot. */
    CHECK(device->helper_pid > 0 && kill(device->helper_pid, SIGSTOP) == 0);
    pid_t helper = device->helper_pid;
    if (fork() == 0) {
        usleep(100000);
        _exit(kill(helper, SIGKILL));
    }
    device_upload(device, all, bytes, DEVICE_IN_ORDER);
    CHECK(device_read(device, all, bytes, DEVICE_IN_ORDER) == DEVICE_LOST);
    CHECK(device_state(device) == DEVICE_FAILED && has_reason(device, "device-lost"));
    CHECK(!device_recover(device) && !computes(device));
    free(bytes);

    device = device_start(NULL);
    CHECK(device->helper_pid > 0 && kill(device->helper_pid, SIGKILL) == 0);
    /* It may be ready before the signal arrives. */
    device_wait(device);
    CHECK(device_finish(device) == DEVICE_LOST && !device_wait(device));
}

static void forked_child_has_no_device(void)
{
    struct device *device = ready_device();
    CHECK(computes(device));
    pid_t child = fork();
    if (child == 0) {
        CHECK(device_state(device) == DEVICE_FAILED && has_reason(device, "fork"));
        CHECK(!computes(device) && !device_info(device) && device_kernel_s(device) == 0);
        CHECK(has_reason(device_start(NULL), "fork"));
        device_free(device);
        _exit(EXIT_SUCCESS);
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    CHECK(computes(device));
}

/* ---- Endings. Standard input stays open, and empty, until the helper has gone. ---- */

static void exit_during_start(struct device *device)
{
    (void)device;
    _exit(EXIT_SUCCESS);
}

static void exit_leaving_a_child(struct device *device)
{
    char byte = 0;
    CHECK(device_wait(device));
    _exit(fork() == 0 ? (int)read(STDIN_FILENO, &byte, 1) : EXIT_SUCCESS);
}

static void exec_another_program(struct device *device)
{
    CHECK(device_wait(device));
    /* Without the lock, nothing tells the helper of an exec. */
    if (!device->shared->mapping_holds_lock)
        _exit(EXIT_SUCCESS);
    execlp("cat", "cat", NULL);
    CHECK(false);
}

static void end_main_thread_after_a_copy(struct device *device)
{
    static unsigned char bytes[4 << 20];
    CHECK(device_wait(device));
    device_upload(device,
                  (struct device_span){device_buffer_new(device, sizeof bytes), 0, sizeof bytes},
                  bytes, DEVICE_IN_ORDER);
    pthread_exit(NULL);
}

static void helper_ends_with(void (*ending)(struct device *))
{
    int report[2];
    int lingerer[2];
    CHECK(pipe(report) == 0 && pipe2(lingerer, O_CLOEXEC) == 0);
    pid_t helper = 0;
    pid_t child = fork();
    if (child == 0) {
        dup2(lingerer[0], STDIN_FILENO);
        close(lingerer[1]);
        static struct device *volatile device; /* so that a leak checker finds it at exit */
        device = device_start(NULL);
        CHECK(write(report[1], &device->helper_pid, sizeof helper) == sizeof helper);
        ending(device);
    }
    CHECK(read(report[0], &helper, sizeof helper) == sizeof helper && helper > 0);
    await_end(helper);
    close(lingerer[1]);
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(void)
{
    require_opencl();
    in_child(no_child_and_no_sigchld);
    in_child(no_child_of_a_subreaper);
    in_child(descriptors_are_the_programs);
    in_child(terminal_signals_miss_it);
    in_child(killed_helper_is_an_error);
    in_child(forked_child_has_no_device);
    helper_ends_with(exit_during_start);
    helper_ends_with(exit_leaving_a_child);
    helper_ends_with(exec_another_program);
    helper_ends_with(end_main_thread_after_a_copy);
    return 0;
}
