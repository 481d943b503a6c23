/* Linked against Oclgrind, this stands in for the ICD loader, and says two things that Oclgrind
 * leaves unsaid. It divides and takes roots exactly, so no kernel need be refused. And its memory
 * is the host's, so the helper need not pin a large buffer, whose every byte the race check would
 * clear after each kernel. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    __typeof__(&clGetDeviceInfo) real = (__typeof__(real))dlsym(RTLD_NEXT, "clGetDeviceInfo");
    cl_int status = real(device, param_name, param_value_size, param_value, param_value_size_ret);
    if (status == CL_SUCCESS && param_value && param_name == CL_DEVICE_SINGLE_FP_CONFIG)
        *(cl_device_fp_config *)param_value |= CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    if (status == CL_SUCCESS && param_value && param_name == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)param_value = CL_TRUE;
    return status;
}
