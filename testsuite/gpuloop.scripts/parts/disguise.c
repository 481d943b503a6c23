/* Linked against the ICD loader and named in GPULOOP_OPENCL_LIBRARY, this makes the device a poorer
 * one. DISGUISE says how. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static bool is(const char *disguise)
{
    const char *wanted = getenv("DISGUISE");
    return wanted && strcmp(wanted, disguise) == 0;
}

static void blank_out(char *text, const char *word)
{
    for (char *at; (at = strstr(text, word));)
        memset(at, ' ', strlen(word));
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    void *value = param_value;
    if (param_name == CL_DEVICE_HOST_UNIFIED_MEMORY && is("no-deprecated-queries"))
        return CL_INVALID_VALUE;
    cl_int status =
        REAL(clGetDeviceInfo)(device, param_name, param_value_size, value, param_value_size_ret);
    if (status != CL_SUCCESS || !value)
        return status;
    if (param_name == CL_DEVICE_EXTENSIONS && is("no-doubles"))
        blank_out(value, "cl_khr_fp64");
    if (param_name == CL_DEVICE_EXTENSIONS && is("no-long-atomics"))
        blank_out(value, "cl_khr_int64_extended_atomics");
    if (param_name == CL_DEVICE_SINGLE_FP_CONFIG && is("no-denormals"))
        *(cl_device_fp_config *)value &= ~(cl_device_fp_config)CL_FP_DENORM;
    if (param_name == CL_DEVICE_SINGLE_FP_CONFIG && is("rough-divide"))
        *(cl_device_fp_config *)value &= ~(cl_device_fp_config)CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    if (param_name == CL_DEVICE_PROFILE && is("embedded"))
        memcpy(value, "EMBEDDED_PROFILE", sizeof "EMBEDDED_PROFILE");
    if (param_name == CL_DEVICE_MAX_WORK_GROUP_SIZE && is("small-groups"))
        *(size_t *)value = 4;
    if (param_name == CL_DEVICE_MAX_PARAMETER_SIZE && is("few-arguments"))
        *(size_t *)value = 16;
    return status;
}

/* A device that is "wrong" takes the constant 12345 for 12346. */
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    for (char *at; is("wrong") && (at = strstr(strings[0], "12345"));)
        at[4] = '6';
    return REAL(clCreateProgramWithSource)(context, count, strings, lengths, errcode_ret);
}
