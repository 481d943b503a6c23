/* Whichever OpenCL call fails, the result is right or an error, and never a hang. */
#include "device-fixture.h"

enum { COUNT = 300000, SIZE_BYTES = COUNT * 4 };

static uint32_t in[COUNT];

/* Uses every kind of command. False if any reported an error. */
static bool job(struct device *device)
{
    static uint32_t out[COUNT];
    memset(out, 0, sizeof out);
    struct device_span a = {device_buffer_new(device, SIZE_BYTES), 0, SIZE_BYTES};
    struct device_span b = {device_buffer_new(device, SIZE_BYTES), 0, SIZE_BYTES};
    device_upload(device, a, in, device_fence(device));
    device_copy(device, b, a.buffer, 0);
    device_fill(device, (struct device_span){b.buffer, 0, 4}, 10);
    device_write(device, (struct device_span){b.buffer, 4, 4}, &(uint32_t){20});
    launch_add(device, device_program_new(device, add_source, ""), b.buffer, COUNT, 5);
    if (device_read(device, b, out, device_fence(device)) != DEVICE_OK)
        return false;
    CHECK(out[0] == 15 && out[1] == 25);
    for (size_t i = 2; i < COUNT; i++)
        CHECK(out[i] == in[i] + 5);
    b.size_bytes = 4;
    if (device_read(device, b, out + 1, DEVICE_IN_ORDER) != DEVICE_OK)
        return false;
    CHECK(out[1] == 15);
    return device_finish(device) == DEVICE_OK;
}

/* Runs the job under a fault. Returns the failure's reason, which is "" if the fault did no harm,
 * or null if there were not that many calls. */
static const char *with_fault(const char *kind, int call)
{
    char number[16];
    snprintf(number, sizeof number, "%d", call);
    setenv("FAULT_CALL", number, 1);
    setenv("FAULT_KIND", kind, 1);
    unlink("mark");
    struct device *device = device_start(NULL);
    bool ready = device_wait(device);
    bool done = job(device);
    const char *reason = device_failure(device).reason;
    CHECK(done || (*reason && *device_failure(device).hint));
    if (ready && !done) {
        bool passing = strcmp(kind, "error") == 0 || strcmp(kind, "memory") == 0;
        CHECK(device_recover(device) == passing);
        CHECK(passing || has_reason(device, "device-lost"));
        device_program program = device_program_new(device, add_source, "");
        CHECK(device_program_wait(device, program) == DEVICE_BROKEN || job(device));
    }
    device_free(device);
    bool fired = access("mark", F_OK) == 0;
    CHECK(fired || done);
    return fired ? reason : NULL;
}

static void expect(const char *function, int call, const char *kind, const char *reason)
{
    setenv("FAULT_FUNCTION", function, 1);
    const char *got = with_fault(kind, call);
    CHECK(got && strcmp(got, reason) == 0);
}

int main(void)
{
    require_opencl();
    char shim[PATH_MAX];
    CHECK(getenv("TEST_BUILDDIR") != NULL);
    snprintf(shim, sizeof shim, "%s/testsuite/unit/.libs/faulty-opencl.so",
             getenv("TEST_BUILDDIR"));
    setenv("GPULOOP_OPENCL_LIBRARY", shim, 1);
    setenv("FAULT_MARK", "mark", 1);
    for (uint32_t i = 0; i < COUNT; i++)
        in[i] = i * 2654435761U;

    int calls = 0;
    while (with_fault("error", calls + 1))
        calls++;
    CHECK(calls > 50);

    expect("clCreateContext", 1, "error", "no-device");
    expect("clCreateContext", 1, "crash", "device-lost");
    expect("clEnqueueWriteBuffer", 2, "memory", "out-of-memory");
    expect("clEnqueueNDRangeKernel", 1, "lost", "device-error");
    expect("clEnqueueReadBuffer", 2, "lost", "device-error");
    expect("clEnqueueReadBuffer", 2, "crash", "device-lost");
    expect("clGetEventInfo", 1, "error", "device-error");
    expect("clBuildProgram", 1, "crash", "device-lost");
    return 0;
}
