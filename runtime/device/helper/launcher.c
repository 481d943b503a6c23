#include "runtime/device/helper/launcher.h"

#include "runtime/device/group-shape.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct kernel {
    struct kernel *next;
    char name[KERNEL_NAME_BYTES];
    cl_kernel object;
    struct group_limits limits;
    size_t required_group[3]; /* zeros unless the source has reqd_work_group_size */
    cl_uint arg_count;
    /* What the driver was last given, so that a time loop sets only what changed. */
    bool args_known;
    uint64_t releases;
    struct device_arg args[];
};

static bool check(const struct session *session, cl_int status, const char *verb, const char *name)
{
    if (status == CL_SUCCESS)
        return true;
    char action[KERNEL_NAME_BYTES + 64];
    (void)snprintf(action, sizeof action, "%s kernel %s", verb, name);
    return session_check(session, status, action);
}

static cl_int describe(const struct session *session, struct kernel *kernel)
{
    const struct opencl *cl = &session->cl;
    kernel->limits.compute_units = session->info->compute_units;
    memcpy(kernel->limits.extent, session->max_group_extent, sizeof kernel->limits.extent);
    cl_int status = cl->GetKernelInfo(kernel->object, CL_KERNEL_NUM_ARGS, sizeof kernel->arg_count,
                                      &kernel->arg_count, NULL);
    if (status == CL_SUCCESS)
        status =
            cl->GetKernelWorkGroupInfo(kernel->object, session->device, CL_KERNEL_WORK_GROUP_SIZE,
                                       sizeof kernel->limits.items, &kernel->limits.items, NULL);
    if (status == CL_SUCCESS)
        status = cl->GetKernelWorkGroupInfo(
            kernel->object, session->device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
            sizeof kernel->required_group, kernel->required_group, NULL);
    return status;
}

static struct kernel *create_kernel(const struct session *session, cl_program program,
                                    const char *name, uint32_t arg_count)
{
    cl_int status = CL_OUT_OF_HOST_MEMORY;
    struct kernel *kernel = calloc(1, sizeof *kernel + arg_count * sizeof *kernel->args);
    if (!kernel)
        goto fail;
    kernel->object = session->cl.CreateKernel(program, name, &status);
    if (!kernel->object)
        goto fail;
    status = describe(session, kernel);
    if (status == CL_SUCCESS && kernel->arg_count != arg_count)
        status = CL_INVALID_KERNEL_ARGS;
    if (status != CL_SUCCESS)
        goto fail;
    (void)snprintf(kernel->name, sizeof kernel->name, "%s", name);
    return kernel;

fail:
    if (kernel && kernel->object)
        session->cl.ReleaseKernel(kernel->object);
    free(kernel);
    check(session, status, "create", name);
    return NULL;
}

static struct kernel *find_kernel(struct launcher *launcher, device_program program,
                                  const struct launch_payload *launch)
{
    const char *name = (const char *)&launch->args[launch->arg_count];
    for (struct kernel *kernel = launcher->kernels[program]; kernel; kernel = kernel->next)
        if (kernel->arg_count == launch->arg_count && strcmp(kernel->name, name) == 0)
            return kernel;
    struct kernel *kernel = create_kernel(
        launcher->session, builder_program(launcher->builder, program), name, launch->arg_count);
    if (kernel) {
        kernel->next = launcher->kernels[program];
        launcher->kernels[program] = kernel;
    }
    return kernel;
}

static bool set_arg(struct launcher *launcher, struct kernel *kernel, cl_uint index,
                    struct device_arg arg)
{
    const struct session *session = launcher->session;
    cl_int status = CL_SUCCESS;
    if (arg.is_buffer) {
        cl_mem object = NULL;
        if (arg.value)
            object = memory_object(launcher->memory, (device_buffer)arg.value);
        if (arg.value && !object)
            return false;
        status = session->cl.SetKernelArg(kernel->object, index, sizeof(cl_mem), (void *)&object);
    } else {
        status = session->cl.SetKernelArg(kernel->object, index, sizeof arg.value, &arg.value);
    }
    kernel->args[index] = arg;
    return check(session, status, "pass an argument to", kernel->name);
}

static bool set_args(struct launcher *launcher, struct kernel *kernel,
                     const struct device_arg *args)
{
    bool known = kernel->args_known && kernel->releases == launcher->memory->releases;
    kernel->args_known = false;
    for (cl_uint i = 0; i < kernel->arg_count; i++) {
        bool same = known && kernel->args[i].value == args[i].value &&
                    kernel->args[i].is_buffer == args[i].is_buffer;
        if (!same && !set_arg(launcher, kernel, i, args[i]))
            return false;
    }
    kernel->args_known = true;
    kernel->releases = launcher->memory->releases;
    return true;
}

static void choose_group(const struct kernel *kernel, const struct launch_payload *launch,
                         size_t group[3])
{
    uint64_t extent[3];
    for (uint32_t dim = 0; dim < 3; dim++) {
        extent[dim] = dim < launch->dims ? launch->extent[dim] : 1;
        group[dim] = launch->group[dim] ? launch->group[dim] : 1;
    }
    if (launch->group[0] || launch->group[1] || launch->group[2])
        return;
    if (kernel->required_group[0])
        memcpy(group, kernel->required_group, sizeof kernel->required_group);
    else
        group_shape_choose(&kernel->limits, extent, group);
}

/* OpenCL does not limit the number of groups. NVIDIA's driver 580 ran 200,000 along the second and
 * third dimensions, past the hardware's 65,535, with the right group ids. */
void launcher_enqueue(struct launcher *launcher, const struct command *command)
{
    const struct session *session = launcher->session;
    const struct launch_payload *launch = (const struct launch_payload *)command->payload;
    struct kernel *kernel = find_kernel(launcher, command->program, launch);
    if (!kernel || !set_args(launcher, kernel, launch->args))
        return;

    struct kernel_call call = {.kernel = kernel->object, .dims = launch->dims};
    choose_group(kernel, launch, call.group);
    cl_int status = CL_SUCCESS;
    for (uint32_t dim = 0; dim < launch->dims; dim++) {
        uint64_t groups = (launch->extent[dim] - 1) / call.group[dim] + 1;
        size_t end = 0;
        call.offset[dim] = launch->offset[dim];
        if (__builtin_mul_overflow(groups, call.group[dim], &call.global[dim]) ||
            __builtin_add_overflow(launch->offset[dim], call.global[dim], &end))
            status = CL_INVALID_GLOBAL_WORK_SIZE;
    }
    if (status == CL_SUCCESS)
        status = stopwatch_launch(&launcher->stopwatch, session, &call, launch->ticket);
    check(session, status, "launch", kernel->name);
}
