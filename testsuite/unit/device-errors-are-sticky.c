/* A bad command shows at every wait until recovery, and a bad source spoils only its program. */
#include "device-fixture.h"

static void expect_error(struct device *device, device_buffer buffer, const char *hint)
{
    uint32_t untouched = 7;
    CHECK(device_finish(device) == DEVICE_ERROR);
    CHECK(device_read(device, (struct device_span){buffer, 0, 4}, &untouched, DEVICE_IN_ORDER) ==
          DEVICE_ERROR);
    CHECK(untouched == 7);
    CHECK(has_reason(device, "device-error") && strstr(device_failure(device).hint, hint));
    CHECK(device_state(device) == DEVICE_READY);
    CHECK(device_recover(device));
    CHECK(has_reason(device, "") && computes(device));
}

static void refuse_delivery(void *context, uint64_t position_bytes, const unsigned char *bytes,
                            size_t size_bytes)
{
    CHECK(!context && !position_bytes && !bytes && !size_bytes);
}

static void memory_limit(struct device *device)
{
    uint64_t used_bytes = device_memory_limit_bytes(device) - device_memory_free_bytes(device);
    CHECK(!device_buffer_new(device, device_info(device)->max_buffer_bytes + 1));
    device_set_memory_limit(device, used_bytes + 30000);
    device_buffer first = device_buffer_new(device, 20000);
    CHECK(first && device_memory_free_bytes(device) == 10000);
    CHECK(!device_buffer_new(device, 10001));
    device_buffer_free(device, first);
    CHECK(device_buffer_new(device, 20000) == first);
    device_buffer_free(device, first);
    CHECK(device_buffer_new(device, 29000) != 0);
    CHECK(device->buffers.held_bytes <= used_bytes + 30000);
    CHECK(computes(device));
}

int main(void)
{
    struct device *device = ready_device();
    struct device_span all = {device_buffer_new(device, 1 << 20), 0, 1 << 20};

    device_program broken = device_program_new(device, "kernel void add() { misspelt = 1; }", "");
    CHECK(device_program_wait(device, broken) == DEVICE_BROKEN);
    CHECK(strstr(device_program_log(device, broken), "misspelt"));
    CHECK(computes(device));
    launch_add(device, broken, all.buffer, 1, 1);
    expect_error(device, all.buffer, "did not build");

    struct device_launch launch = {.program = device_program_new(device, add_source, ""),
                                   .kernel = "absent",
                                   .dims = 1,
                                   .extent = {1}};
    device_launch(device, &launch);
    CHECK(device_download(device, all, refuse_delivery, NULL, DEVICE_PARALLEL, DEVICE_IN_ORDER) ==
          DEVICE_ERROR);
    expect_error(device, all.buffer, "absent");
    launch.kernel = "add";
    device_launch(device, &launch);
    expect_error(device, all.buffer, "CL_INVALID_KERNEL_ARGS");

    device_fill(device, (struct device_span){all.buffer, all.size_bytes - 4, 8}, 0);
    expect_error(device, all.buffer, "past the end");
    device_fill(device, (struct device_span){all.buffer, 2, 4}, 0);
    expect_error(device, all.buffer, "whole words");
    launch_add(device, launch.program, 9999, 1, 1);
    expect_error(device, all.buffer, "does not exist");

    memory_limit(device);
    device_free(device);
    return 0;
}
