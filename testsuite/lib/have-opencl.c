/* Exits 0 if OpenCL has a device. It shares no code with the runtime, so that a broken runtime
 * fails tests instead of skipping them. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

enum { MAX_PLATFORMS = 16 };

int main(void)
{
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    if (!loader)
        return 1;
    __typeof__(clGetPlatformIDs) *get_platforms = dlsym(loader, "clGetPlatformIDs");
    __typeof__(clGetDeviceIDs) *get_devices = dlsym(loader, "clGetDeviceIDs");

    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (get_platforms(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS)
        return 1;
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
        cl_device_id device = NULL;
        if (get_devices(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS)
            return 0;
    }
    return 1;
}
