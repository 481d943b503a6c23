/* Stands in for the ICD loader, through GPULOOP_OPENCL_LIBRARY, and fails one call.
 *
 *     FAULT_CALL      which call, from 1; without it nothing fails
 *     FAULT_FUNCTION  count only calls of this function, such as clEnqueueReadBuffer
 *     FAULT_KIND      error (the default), memory, lost (every later call fails too) or crash
 *     FAULT_MARK      a file that gets the function's name when the fault fires
 *
 * Releases never fail, and a look at an event that has not ended is not counted. */
#define _GNU_SOURCE
#include "runtime/device/helper/opencl.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct opencl real;

__attribute__((constructor)) static void load_real_loader(void)
{
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW);
    if (!library)
        abort();
#define LOAD(name) real.name = (__typeof__(real.name))dlsym(library, "cl" #name);
    OPENCL_FUNCTIONS(LOAD)
}

static bool is_set_to(const char *variable, const char *value)
{
    const char *setting = getenv(variable);
    return setting && strcmp(setting, value) == 0;
}

static void leave_mark(const char *function)
{
    const char *path = getenv("FAULT_MARK");
    FILE *mark = path ? fopen(path, "w") : NULL;
    if (mark) {
        fprintf(mark, "%s\n", function);
        fclose(mark);
    }
}

/* The status to give instead of making this call, or CL_SUCCESS. */
static cl_int fault(const char *function)
{
    static atomic_long calls;
    static atomic_bool lost;
    if (lost)
        return CL_OUT_OF_RESOURCES;
    const char *call = getenv("FAULT_CALL");
    bool counted = !getenv("FAULT_FUNCTION") || is_set_to("FAULT_FUNCTION", function);
    if (!call || !counted || ++calls != strtol(call, NULL, 10))
        return CL_SUCCESS;
    leave_mark(function);
    if (is_set_to("FAULT_KIND", "crash"))
        raise(SIGKILL);
    lost = is_set_to("FAULT_KIND", "lost");
    return is_set_to("FAULT_KIND", "memory") ? CL_MEM_OBJECT_ALLOCATION_FAILURE
                                             : CL_OUT_OF_RESOURCES;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define RETURNS_STATUS(name, parameters, arguments)                                                \
    cl_int cl##name parameters                                                                     \
    {                                                                                              \
        cl_int status = fault("cl" #name);                                                         \
        return status ? status : real.name arguments;                                              \
    }

/* The last parameter is `error`. */
#define RETURNS_OBJECT(type, name, parameters, arguments)                                          \
    type cl##name parameters                                                                       \
    {                                                                                              \
        cl_int status = fault("cl" #name);                                                         \
        if (status && error)                                                                       \
            *error = status;                                                                       \
        return status ? NULL : real.name arguments;                                                \
    }

#define RELEASES(name, type)                                                                       \
    cl_int cl##name(type object)                                                                   \
    {                                                                                              \
        return real.name(object);                                                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define INFO_PARAMETERS cl_uint what, size_t size, void *value, size_t *needed
#define INFO what, size, value, needed
#define EVENT_PARAMETERS cl_uint wait_count, const cl_event *waits, cl_event *event
#define EVENTS wait_count, waits, event

// clang-format off
RETURNS_STATUS(GetPlatformIDs, (cl_uint most, cl_platform_id *ids, cl_uint *count),
    (most, ids, count))
RETURNS_STATUS(GetPlatformInfo, (cl_platform_id platform, INFO_PARAMETERS), (platform, INFO))
RETURNS_STATUS(GetDeviceIDs, (cl_platform_id platform, cl_device_type type, cl_uint most,
    cl_device_id *ids, cl_uint *count), (platform, type, most, ids, count))
RETURNS_STATUS(GetDeviceInfo, (cl_device_id device, INFO_PARAMETERS), (device, INFO))
RETURNS_OBJECT(cl_context, CreateContext, (const cl_context_properties *properties, cl_uint count,
    const cl_device_id *devices, void (*notify)(const char *, const void *, size_t, void *),
    void *data, cl_int *error), (properties, count, devices, notify, data, error))
RETURNS_OBJECT(cl_command_queue, CreateCommandQueue, (cl_context context, cl_device_id device,
    cl_command_queue_properties properties, cl_int *error), (context, device, properties, error))
RETURNS_OBJECT(cl_mem, CreateBuffer, (cl_context context, cl_mem_flags flags, size_t size,
    void *host, cl_int *error), (context, flags, size, host, error))
RETURNS_OBJECT(cl_program, CreateProgramWithSource, (cl_context context, cl_uint count,
    const char **texts, const size_t *sizes, cl_int *error), (context, count, texts, sizes, error))
RETURNS_OBJECT(cl_program, CreateProgramWithBinary, (cl_context context, cl_uint count,
    const cl_device_id *devices, const size_t *sizes, const unsigned char **binaries,
    cl_int *statuses, cl_int *error), (context, count, devices, sizes, binaries, statuses, error))
RETURNS_STATUS(BuildProgram, (cl_program program, cl_uint count, const cl_device_id *devices,
    const char *options, void (*notify)(cl_program, void *), void *data),
    (program, count, devices, options, notify, data))
RETURNS_STATUS(GetProgramInfo, (cl_program program, INFO_PARAMETERS), (program, INFO))
RETURNS_STATUS(GetProgramBuildInfo, (cl_program program, cl_device_id device, INFO_PARAMETERS),
    (program, device, INFO))
RETURNS_OBJECT(cl_kernel, CreateKernel, (cl_program program, const char *name, cl_int *error),
    (program, name, error))
RETURNS_STATUS(GetKernelInfo, (cl_kernel kernel, INFO_PARAMETERS), (kernel, INFO))
RETURNS_STATUS(GetKernelWorkGroupInfo, (cl_kernel kernel, cl_device_id device, INFO_PARAMETERS),
    (kernel, device, INFO))
RETURNS_STATUS(SetKernelArg, (cl_kernel kernel, cl_uint index, size_t size, const void *value),
    (kernel, index, size, value))
RETURNS_STATUS(EnqueueNDRangeKernel, (cl_command_queue queue, cl_kernel kernel, cl_uint dims,
    const size_t *offset, const size_t *global, const size_t *group, EVENT_PARAMETERS),
    (queue, kernel, dims, offset, global, group, EVENTS))
RETURNS_STATUS(EnqueueReadBuffer, (cl_command_queue queue, cl_mem buffer, cl_bool blocking,
    size_t offset, size_t size, void *host, EVENT_PARAMETERS),
    (queue, buffer, blocking, offset, size, host, EVENTS))
RETURNS_STATUS(EnqueueWriteBuffer, (cl_command_queue queue, cl_mem buffer, cl_bool blocking,
    size_t offset, size_t size, const void *host, EVENT_PARAMETERS),
    (queue, buffer, blocking, offset, size, host, EVENTS))
RETURNS_STATUS(EnqueueCopyBuffer, (cl_command_queue queue, cl_mem from, cl_mem to,
    size_t from_offset, size_t to_offset, size_t size, EVENT_PARAMETERS),
    (queue, from, to, from_offset, to_offset, size, EVENTS))
RETURNS_STATUS(EnqueueFillBuffer, (cl_command_queue queue, cl_mem buffer, const void *pattern,
    size_t pattern_size, size_t offset, size_t size, EVENT_PARAMETERS),
    (queue, buffer, pattern, pattern_size, offset, size, EVENTS))
RETURNS_OBJECT(void *, EnqueueMapBuffer, (cl_command_queue queue, cl_mem buffer, cl_bool blocking,
    cl_map_flags flags, size_t offset, size_t size, EVENT_PARAMETERS, cl_int *error),
    (queue, buffer, blocking, flags, offset, size, EVENTS, error))
RETURNS_STATUS(EnqueueMarkerWithWaitList, (cl_command_queue queue, EVENT_PARAMETERS),
    (queue, EVENTS))
RETURNS_STATUS(EnqueueBarrierWithWaitList, (cl_command_queue queue, EVENT_PARAMETERS),
    (queue, EVENTS))
RETURNS_STATUS(Flush, (cl_command_queue queue), (queue))
RETURNS_STATUS(Finish, (cl_command_queue queue), (queue))
RETURNS_STATUS(WaitForEvents, (cl_uint count, const cl_event *events), (count, events))
RETURNS_STATUS(GetEventProfilingInfo, (cl_event event, INFO_PARAMETERS), (event, INFO))
RETURNS_STATUS(RetainEvent, (cl_event event), (event))
RELEASES(ReleaseMemObject, cl_mem)
RELEASES(ReleaseProgram, cl_program)
RELEASES(ReleaseKernel, cl_kernel)
RELEASES(ReleaseEvent, cl_event)

/* Reports the fault as a command that ended badly. */
cl_int clGetEventInfo(cl_event event, INFO_PARAMETERS)
// clang-format on
{
    cl_int status = real.GetEventInfo(event, INFO);
    cl_int *state = what == CL_EVENT_COMMAND_EXECUTION_STATUS ? value : NULL;
    if (status == CL_SUCCESS && state && *state == CL_COMPLETE)
        *state = fault("clGetEventInfo");
    return status;
}
