/* Settings pick the right device, several can be open, and each way of having none says why. */
#include "device-fixture.h"

#include <sys/resource.h>

static void syntax(void)
{
    static const struct device_info list[] = {
        {.name = "RTX 4090 Ti", .platform = "NVIDIA CUDA", .type = DEVICE_TYPE_GPU},
        {.name = "RTX 4090", .platform = "NVIDIA CUDA", .type = DEVICE_TYPE_GPU},
        {.name = "pthread-gpu-like", .platform = "Portable", .type = DEVICE_TYPE_CPU},
    };
    CHECK(device_select(list, 3, NULL) == 0 && device_select(list, 0, "") == -1);
    CHECK(device_select(list, 3, "GPU") == 0 && device_select(list, 3, "cpu") == 2);
    CHECK(device_select(list + 2, 1, "gpu") == -1);
    CHECK(device_select(list, 3, "1") == 1 && device_select(list, 3, "4") == -1);
    CHECK(device_select(list, 3, "4090") == 0 && device_select(list, 3, "rtx 4090") == 1);
    CHECK(device_select(list, 3, "portable") == 2 && device_select(list, 3, "radeon") == -1);
}

static void expect_failure(const char *variable, const char *value, const char *reason,
                           const char *hint)
{
    if (variable)
        setenv(variable, value, 1);
    struct device *device = device_start(NULL);
    CHECK(!device_wait(device) && !device_info(device) && !computes(device));
    CHECK(has_reason(device, reason) && strstr(device_failure(device).hint, hint));
    device_free(device);
    if (variable)
        unsetenv(variable);
}

static void small_file_size_limit(void)
{
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}) == 0);
    expect_failure(NULL, NULL, "no-helper", "shared memory");
}

static void two_devices(void)
{
    setenv("POCL_DEVICES", "pthread pthread", 1);
    setenv("GPULOOP_MEMORY_LIMIT", "3M", 1);
    struct device *first = device_start("0");
    struct device *second = device_start("1");
    CHECK(device_wait(first) && device_wait(second));
    uint32_t count = 0;
    const struct device_info *list = device_list(first, &count);
    CHECK(count >= 2 && device_info(second)->index == 1);
    CHECK(strcmp(list[1].name, device_info(second)->name) == 0);
    CHECK(list[0].compute_units > 0 && list[0].max_buffer_bytes > 0 && list[0].driver[0]);
    CHECK(device_memory_limit_bytes(first) == 3 << 20);
    CHECK(computes(first) && computes(second));
    device_free(first);
    CHECK(computes(second));
    device_free(second);
}

int main(void)
{
    syntax();
    CHECK(device_state(NULL) == DEVICE_COLD);
    require_opencl();
    in_child(small_file_size_limit);
    expect_failure("GPULOOP_DEVICE", "abacus", "no-device", "'abacus'; the devices are 0: ");
    expect_failure("GPULOOP_OPENCL_LIBRARY", "absent.so", "no-device", "absent.so");
    expect_failure("GPULOOP_HELPER", "/absent", "no-helper", "/absent");
    expect_failure("GPULOOP_MEMORY_LIMIT", "1.5G", "bad-setting", "1.5G");
    expect_failure("GPULOOP_MEMORY_LIMIT", "99999999999T", "bad-setting", "not a size");
    two_devices();
    return 0;
}
