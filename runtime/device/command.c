/* Commands that fit in the ring. */
#include "runtime/abi.h"
#include "runtime/device/channel.h"

#include <string.h>

static_assert(sizeof(struct launch_payload) + GPULOOP_MAX_ARGS * sizeof(struct device_arg) +
                      KERNEL_NAME_BYTES <=
                  COMMAND_MAX_BYTES,
              "the largest launch fits in a command");

void device_write(struct device *device, struct device_span to, const void *bytes)
{
    if (to.size_bytes > DEVICE_SMALL_BYTES) {
        device_upload(device, to, bytes, DEVICE_IN_ORDER);
        return;
    }
    if (!buffer_admits(device, to))
        return;
    struct command *command = channel_reserve(device, COMMAND_WRITE, (uint32_t)to.size_bytes);
    if (!command)
        return;
    command->span = to;
    memcpy(command->payload, bytes, to.size_bytes);
    channel_send(device, command);
}

void device_copy(struct device *device, struct device_span to, device_buffer from,
                 uint64_t from_offset_bytes)
{
    if (buffer_admits(device, to) &&
        buffer_admits(device, (struct device_span){from, from_offset_bytes, to.size_bytes}))
        channel_post(
            device,
            (struct command){.op = COMMAND_COPY, .span = to, .from = {from, from_offset_bytes}});
}

void device_fill(struct device *device, struct device_span to, uint32_t word)
{
    if (!buffer_admits(device, to))
        return;
    if ((to.offset_bytes | to.size_bytes) % sizeof word != 0)
        channel_misuse(device, "a fill does not cover whole words");
    else
        channel_post(device, (struct command){.op = COMMAND_FILL, .span = to, .word = word});
}

/* What is wrong with `launch`, or null. */
static const char *launch_mistake(struct device *device, const struct device_launch *launch)
{
    if (launch->dims < 1 || launch->dims > 3)
        return "a launch has no dimensions, or more than three";
    if (launch->arg_count > GPULOOP_MAX_ARGS)
        return "a launch has too many arguments";
    if (strlen(launch->kernel) >= KERNEL_NAME_BYTES)
        return "a kernel's name is too long";
    for (uint32_t i = 0; i < launch->arg_count; i++) {
        struct device_arg arg = launch->args[i];
        if (arg.is_buffer && arg.value && !buffer_is_live(&device->buffers, arg.value))
            return "a launch names a buffer that does not exist";
    }
    if (device_program_wait(device, launch->program) != DEVICE_BUILT)
        return "a launch names a program that did not build";
    return NULL;
}

void device_launch(struct device *device, const struct device_launch *launch)
{
    if (channel_result(device) != DEVICE_OK)
        return;
    const char *mistake = launch_mistake(device, launch);
    if (mistake) {
        channel_misuse(device, mistake);
        return;
    }
    for (uint32_t dim = 0; dim < launch->dims; dim++)
        if (launch->extent[dim] == 0)
            return;

    size_t args_bytes = launch->arg_count * sizeof *launch->args;
    size_t name_bytes = strlen(launch->kernel) + 1;
    struct command *command =
        channel_reserve(device, COMMAND_LAUNCH,
                        (uint32_t)(sizeof(struct launch_payload) + args_bytes + name_bytes));
    if (!command)
        return;
    command->program = launch->program;
    struct launch_payload *payload = (struct launch_payload *)command->payload;
    payload->dims = launch->dims;
    payload->ticket = launch->ticket;
    payload->arg_count = launch->arg_count;
    memcpy(payload->extent, launch->extent, sizeof payload->extent);
    memcpy(payload->offset, launch->offset, sizeof payload->offset);
    memcpy(payload->group, launch->group, sizeof payload->group);
    if (args_bytes)
        memcpy(payload->args, launch->args, args_bytes);
    memcpy(&payload->args[launch->arg_count], launch->kernel, name_bytes);
    channel_send(device, command);
}

device_ticket device_new_ticket(struct device *device)
{
    return ++device->last_ticket;
}

bool device_timing(struct device *device, device_ticket ticket, struct device_interval *interval)
{
    *interval = (struct device_interval){0, 0};
    if (channel_result(device) != DEVICE_OK)
        return true;
    if (ticket > device->shared->last_timed)
        return false;
    const struct timing *timing = &device->shared->timings[ticket % DEVICE_TICKETS];
    if (timing->ticket == ticket)
        *interval = timing->interval;
    return true;
}

device_fence_id device_fence(struct device *device)
{
    if (channel_result(device) != DEVICE_OK)
        return DEVICE_IN_ORDER;
    channel_post(device, (struct command){.op = COMMAND_FENCE, .fence = ++device->last_fence});
    return device->last_fence;
}

enum device_result device_finish(struct device *device)
{
    return channel_request(device, (struct command){.op = COMMAND_FINISH});
}

double device_kernel_s(struct device *device)
{
    if (!device)
        return 0;
    /* A read in order leaves nothing to wait for, and usually comes just before. */
    bool settled = device->settled_bytes == device->written_bytes;
    enum device_result result = settled ? channel_result(device) : device_finish(device);
    if (result == DEVICE_LOST)
        return 0;
    double kernel_s = device->shared->kernel_s - device->reported_kernel_s;
    device->reported_kernel_s = device->shared->kernel_s;
    return result == DEVICE_OK ? kernel_s : 0;
}

bool device_recover(struct device *device)
{
    enum device_result result = device_finish(device);
    if (result == DEVICE_OK || result == DEVICE_LOST)
        return result == DEVICE_OK;
    buffer_empty_pool(device);
    device->misuse = NULL;
    return channel_request(device, (struct command){.op = COMMAND_RECOVER}) == DEVICE_OK;
}
