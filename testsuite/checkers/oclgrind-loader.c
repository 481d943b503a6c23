/* Linked against Oclgrind, this stands in for the ICD loader. Oclgrind divides and takes roots with
 * the host's instructions but does not say so, and would be refused the kernels that need that. */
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
    return status;
}
