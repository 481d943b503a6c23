/* Kernels get their arguments, and every item of any grid runs once. */
#include "device-fixture.h"

#include "runtime/abi.h"
#include "runtime/device/group-shape.h"

static const char source[] =
    "kernel void visit(global uint *seen, ulong x, ulong y, ulong z, ulong from) {\n"
    "    ulong i = get_global_id(0) - from, j = get_global_id(1), k = get_global_id(2);\n"
    "    if (i < x && j < y && k < z) atomic_inc(&seen[(k * y + j) * x + i]);\n"
    "}\n"
    "kernel void shape(global ulong *out, global ulong *optional) {\n"
    "    if (get_global_id(0) + get_global_id(1) > 0) return;\n"
    "    out[0] = get_local_size(0); out[1] = get_local_size(1);\n"
    "    out[2] = get_num_groups(0); out[3] = optional != 0;\n"
    "}\n";

static void covers_grid(struct device *device, struct device_launch launch)
{
    uint64_t x = launch.extent[0];
    uint64_t y = launch.dims > 1 ? launch.extent[1] : 1;
    uint64_t z = launch.dims > 2 ? launch.extent[2] : 1;
    struct device_span all = {device_buffer_new(device, x * y * z * 4), 0, x * y * z * 4};
    struct device_arg args[] = {
        {all.buffer, true}, {x, false}, {y, false}, {z, false}, {launch.offset[0], false}};
    launch.program = device_program_new(device, source, "");
    launch.kernel = "visit";
    launch.arg_count = 5;
    launch.args = args;
    device_fill(device, all, 0);
    device_launch(device, &launch);
    uint32_t *seen = malloc(all.size_bytes);
    CHECK(device_read(device, all, seen, DEVICE_IN_ORDER) == DEVICE_OK);
    for (uint64_t i = 0; i < x * y * z; i++)
        CHECK(seen[i] == 1);
    free(seen);
    device_buffer_free(device, all.buffer);
}

static void given_group_and_null_buffer(struct device *device)
{
    struct device_span out = {device_buffer_new(device, 32), 0, 32};
    device_buffer other = device_buffer_new(device, 8);
    for (int present = 0; present < 2; present++) {
        struct device_arg args[] = {{out.buffer, true}, {present ? other : 0, true}};
        device_launch(device,
                      &(struct device_launch){.program = device_program_new(device, source, ""),
                                              .kernel = "shape",
                                              .dims = 2,
                                              .extent = {17, 3},
                                              .group = {8, 2},
                                              .arg_count = 2,
                                              .args = args});
        uint64_t got[4];
        CHECK(device_read(device, out, got, DEVICE_IN_ORDER) == DEVICE_OK);
        CHECK(got[0] == 8 && got[1] == 2 && got[2] == 3 && got[3] == (uint64_t)present);
    }
}

static void most_arguments(struct device *device)
{
    uint32_t count = device_info(device)->max_parameter_bytes / 8;
    count = count < GPULOOP_MAX_ARGS ? count : GPULOOP_MAX_ARGS;
    static char text[32 * GPULOOP_MAX_ARGS];
    struct device_span out = {device_buffer_new(device, 8), 0, 8};
    struct device_arg args[GPULOOP_MAX_ARGS] = {{out.buffer, true}};
    uint64_t expected = 0;
    char *end = stpcpy(text, "kernel void sum(global ulong *out");
    for (uint32_t i = 1; i < count; i++)
        end += sprintf(end, ", ulong a%u", i);
    end = stpcpy(end, ") { *out = 0");
    for (uint32_t i = 1; i < count; i++) {
        end += sprintf(end, " + %u * a%u", i, i);
        args[i].value = (uint64_t)i << 33 | i;
        expected += i * args[i].value;
    }
    stpcpy(end, "; }");
    device_launch(device, &(struct device_launch){.program = device_program_new(device, text, ""),
                                                  .kernel = "sum",
                                                  .dims = 1,
                                                  .extent = {1},
                                                  .arg_count = count,
                                                  .args = args});
    uint64_t sum = 0;
    CHECK(device_read(device, out, &sum, DEVICE_IN_ORDER) == DEVICE_OK);
    CHECK(sum == expected);
}

/* More launches than the ring or the helper's timeline holds. */
static void long_queue(struct device *device)
{
    enum { LAUNCHES = 20000 };
    device_program program = device_program_new(device, add_source, "");
    struct device_span word = {device_buffer_new(device, 4), 0, 4};
    device_fill(device, word, 0);
    device_kernel_s(device);
    launch_add(device, program, word.buffer, 0, 5);
    CHECK(device_kernel_s(device) == 0);
    for (int i = 1; i <= LAUNCHES; i++)
        launch_add(device, program, word.buffer, 1, i);
    uint32_t sum = 0;
    CHECK(device_read(device, word, &sum, DEVICE_IN_ORDER) == DEVICE_OK);
    CHECK(sum == LAUNCHES / 2 * (LAUNCHES + 1));
    CHECK(device_kernel_s(device) > 0);
    CHECK(device_kernel_s(device) == 0);
}

static bool has_shape(size_t most_items, const uint64_t *extent, size_t x, size_t y, size_t z)
{
    struct group_limits limits = {most_items, {1024, 1024, 64}, 100};
    size_t group[3];
    group_shape_choose(&limits, extent, group);
    return group[0] == x && group[1] == y && group[2] == z;
}

static void chosen_shapes(void)
{
    CHECK(has_shape(1024, (uint64_t[]){1 << 24, 1, 1}, 256, 1, 1));
    CHECK(has_shape(100, (uint64_t[]){1 << 24, 1, 1}, 64, 1, 1));
    CHECK(has_shape(1024, (uint64_t[]){4000, 1, 1}, 32, 1, 1));
    CHECK(has_shape(1024, (uint64_t[]){4096, 4096, 1}, 64, 4, 1));
    CHECK(has_shape(1024, (uint64_t[]){3, 1 << 20, 1}, 4, 64, 1));
    CHECK(has_shape(1024, (uint64_t[]){1, 1, 1 << 24}, 1, 1, 64));
    CHECK(has_shape(1024, (uint64_t[]){1, 1, 1}, 1, 1, 1));
}

int main(void)
{
    chosen_shapes();
    struct device *device = ready_device();
    covers_grid(device, (struct device_launch){.dims = 1, .extent = {1001}, .offset = {77}});
    covers_grid(device, (struct device_launch){.dims = 2, .extent = {129, 67}});
    covers_grid(device, (struct device_launch){.dims = 3, .extent = {3, 50, 41}});
    covers_grid(device, (struct device_launch){.dims = 2, .extent = {2, 70000}, .group = {2, 1}});
    covers_grid(device,
                (struct device_launch){.dims = 3, .extent = {1, 2, 70000}, .group = {1, 1, 1}});
    given_group_and_null_buffer(device);
    most_arguments(device);
    long_queue(device);
    device_free(device);
    return 0;
}
