/* Linked against Oclgrind, this stands in for the ICD loader, and says two things that Oclgrind
 * leaves unsaid. It divides and takes roots exactly, so no kernel need be refused. And its memory
 * is the host's, so the helper need not pin a large buffer, whose every byte the race check would
 * clear after each kernel. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    cl_int status = REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                          param_value_size_ret);
    if (status == CL_SUCCESS && param_value && param_name == CL_DEVICE_SINGLE_FP_CONFIG)
        *(cl_device_fp_config *)param_value |= CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    if (status == CL_SUCCESS && param_value && param_name == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)param_value = CL_TRUE;
    return status;
}

/* OpenCL lets threads build programs at once, but Oclgrind's share one LLVM context, and crash. */
static pthread_mutex_t compiler = PTHREAD_MUTEX_INITIALIZER;

cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices,
                                     const cl_device_id *device_list, const size_t *lengths,
                                     const unsigned char **binaries, cl_int *binary_status,
                                     cl_int *errcode_ret)
{
    pthread_mutex_lock(&compiler);
    cl_program program = REAL(clCreateProgramWithBinary)(context, num_devices, device_list, lengths,
                                                         binaries, binary_status, errcode_ret);
    pthread_mutex_unlock(&compiler);
    return program;
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void (*pfn_notify)(cl_program, void *), void *user_data)
{
    pthread_mutex_lock(&compiler);
    cl_int status =
        REAL(clBuildProgram)(program, num_devices, device_list, options, pfn_notify, user_data);
    pthread_mutex_unlock(&compiler);
    return status;
}
