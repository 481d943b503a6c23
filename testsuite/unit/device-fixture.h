/* What the tests of runtime/device share. Include it first. */
#ifndef GPULOOP_TEST_DEVICE_FIXTURE_H
#define GPULOOP_TEST_DEVICE_FIXTURE_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "runtime/device/channel.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) check_holds(condition, #condition, __FILE__, __LINE__)

/* The watchdog turns a hang into a failure. */
enum { EXIT_SKIP = 77, WATCHDOG_S = 240 };

static inline void check_holds(bool holds, const char *text, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    exit(EXIT_FAILURE);
}

static inline bool has_reason(struct device *device, const char *reason)
{
    return strcmp(device_failure(device).reason, reason) == 0;
}

static inline void require_opencl(void)
{
    const char *present = getenv("TEST_OPENCL");
    if (present && strcmp(present, "no") == 0)
        exit(EXIT_SKIP);
    /* Tests must not depend on the signal mask of whatever started them. */
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    alarm(WATCHDOG_S);
}

static inline struct device *ready_device(void)
{
    require_opencl();
    struct device *device = device_start(NULL);
    if (!device_wait(device))
        fprintf(stderr, "%s\n", device_failure(device).hint);
    CHECK(device_state(device) == DEVICE_READY);
    return device;
}

static const char add_source[] = "kernel void add(global uint *x, ulong count, ulong amount) {\n"
                                 "    size_t i = get_global_id(0);\n"
                                 "    if (i < count) x[i] += amount;\n"
                                 "}\n";

static inline void launch_add(struct device *device, device_program program, device_buffer buffer,
                              uint64_t count, uint64_t amount)
{
    struct device_arg args[] = {{buffer, true}, {count, false}, {amount, false}};
    device_launch(device, &(struct device_launch){.program = program,
                                                  .kernel = "add",
                                                  .dims = 1,
                                                  .extent = {count},
                                                  .arg_count = 3,
                                                  .args = args});
}

/* Whether the device can build, write, launch and read. */
static inline bool computes(struct device *device)
{
    struct device_span word = {device_buffer_new(device, 4), 0, 4};
    uint32_t value = 40;
    device_write(device, word, &value);
    launch_add(device, device_program_new(device, add_source, ""), word.buffer, 1, 2);
    enum device_result result = device_read(device, word, &value, DEVICE_IN_ORDER);
    device_buffer_free(device, word.buffer);
    return result == DEVICE_OK && value == 42;
}

/* Bytes with no short period, so that a misplaced piece shows. Free the result. */
static inline unsigned char *noise(size_t size_bytes, uint64_t seed)
{
    unsigned char *bytes = malloc(size_bytes);
    CHECK(bytes != NULL);
    for (size_t i = 0; i < size_bytes; i++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        bytes[i] = (unsigned char)(seed >> 56);
    }
    return bytes;
}

/* Runs `test` in a child, which may start devices if this process has not. */
static inline void in_child(void (*test)(void))
{
    pid_t child = fork();
    if (child == 0) {
        alarm(WATCHDOG_S);
        test();
        _exit(EXIT_SUCCESS);
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child);
    CHECK(status == 0);
}

/* Waits until `pid` has ended, reaped or not. */
static inline void await_end(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    for (;;) {
        char line[256] = "";
        FILE *file = fopen(path, "r");
        if (!file)
            return;
        bool ended = !fgets(line, sizeof line, file) || strstr(line, ") Z ");
        fclose(file);
        if (ended)
            return;
        usleep(1000);
    }
}

#endif
