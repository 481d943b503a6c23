/* The OpenCL entry points, loaded at run time from one list. */
#ifndef GPULOOP_HELPER_OPENCL_H
#define GPULOOP_HELPER_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdbool.h>

// clang-format off
#define OPENCL_FUNCTIONS(X) \
    X(GetPlatformIDs) \
    X(GetPlatformInfo) \
    X(GetDeviceIDs) \
    X(GetDeviceInfo) \
    X(CreateContext) \
    X(CreateCommandQueue) \
    X(CreateBuffer) \
    X(ReleaseMemObject) \
    X(CreateProgramWithSource) \
    X(CreateProgramWithBinary) \
    X(BuildProgram) \
    X(GetProgramInfo) \
    X(GetProgramBuildInfo) \
    X(ReleaseProgram) \
    X(CreateKernel) \
    X(ReleaseKernel) \
    X(GetKernelInfo) \
    X(GetKernelWorkGroupInfo) \
    X(SetKernelArg) \
    X(EnqueueNDRangeKernel) \
    X(EnqueueReadBuffer) \
    X(EnqueueWriteBuffer) \
    X(EnqueueCopyBuffer) \
    X(EnqueueFillBuffer) \
    X(EnqueueMapBuffer) \
    X(EnqueueMarkerWithWaitList) \
    X(EnqueueBarrierWithWaitList) \
    X(Flush) \
    X(Finish) \
    X(WaitForEvents) \
    X(GetEventInfo) \
    X(GetEventProfilingInfo) \
    X(RetainEvent) \
    X(ReleaseEvent)
// clang-format on

struct opencl {
#define DECLARE(name) __typeof__(cl##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    OPENCL_FUNCTIONS(DECLARE)
#undef DECLARE
};

/* From GPULOOP_OPENCL_LIBRARY, or else the ICD loader. Returns null, or what went wrong. */
const char *opencl_load(struct opencl *cl);

/* From NVIDIA's driver itself, for machines where no ICD file names it. */
bool opencl_load_nvidia(struct opencl *cl);

/* Such as "CL_OUT_OF_RESOURCES". */
const char *opencl_status_name(cl_int status);

#endif
