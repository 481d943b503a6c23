#include "runtime/device/helper/opencl.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdlib.h>

const char *opencl_load(struct opencl *cl)
{
    const char *name = secure_getenv("GPULOOP_OPENCL_LIBRARY");
    void *library = dlopen(name && *name ? name : "libOpenCL.so.1", RTLD_NOW);
    if (!library)
        return dlerror();
    bool complete = true;
#define LOAD(name)                                                                                 \
    cl->name = (__typeof__(cl->name))dlsym(library, "cl" #name);                                   \
    complete &= cl->name != NULL;
    OPENCL_FUNCTIONS(LOAD)
#undef LOAD
    return complete ? NULL : "it lacks functions of OpenCL 1.2";
}

/* Does the loader's job: by the cl_khr_icd extension, a driver lists its platforms through one
 * function, and each platform begins with a pointer to a table of the rest. */
bool opencl_load_nvidia(struct opencl *cl)
{
    typedef void *function_finder(const char *name);
    void *library = dlopen("libnvidia-opencl.so.1", RTLD_NOW);
    function_finder *find =
        library ? (function_finder *)dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    __typeof__(cl->GetPlatformIDs) list_platforms =
        find ? (__typeof__(list_platforms))find("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platform = NULL;
    if (!list_platforms || list_platforms(1, &platform, NULL) != CL_SUCCESS || !platform)
        return false;

    const struct _cl_icd_dispatch *table = *(const struct _cl_icd_dispatch **)platform;
#define LOAD(name) cl->name = table->cl##name;
    OPENCL_FUNCTIONS(LOAD)
#undef LOAD
    cl->GetPlatformIDs = list_platforms;
    return true;
}

const char *opencl_status_name(cl_int status)
{
#define NAME(constant)                                                                             \
    case constant:                                                                                 \
        return #constant;
    switch (status) {
        NAME(CL_DEVICE_NOT_AVAILABLE)
        NAME(CL_COMPILER_NOT_AVAILABLE)
        NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE)
        NAME(CL_OUT_OF_RESOURCES)
        NAME(CL_OUT_OF_HOST_MEMORY)
        NAME(CL_MEM_COPY_OVERLAP)
        NAME(CL_BUILD_PROGRAM_FAILURE)
        NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        NAME(CL_INVALID_VALUE)
        NAME(CL_INVALID_COMMAND_QUEUE)
        NAME(CL_INVALID_MEM_OBJECT)
        NAME(CL_INVALID_BUILD_OPTIONS)
        NAME(CL_INVALID_KERNEL_NAME)
        NAME(CL_INVALID_ARG_VALUE)
        NAME(CL_INVALID_ARG_SIZE)
        NAME(CL_INVALID_KERNEL_ARGS)
        NAME(CL_INVALID_WORK_GROUP_SIZE)
        NAME(CL_INVALID_WORK_ITEM_SIZE)
        NAME(CL_INVALID_GLOBAL_OFFSET)
        NAME(CL_INVALID_GLOBAL_WORK_SIZE)
        NAME(CL_INVALID_BUFFER_SIZE)
    default:
        return "an OpenCL error";
    }
#undef NAME
}
