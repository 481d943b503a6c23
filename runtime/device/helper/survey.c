#include "runtime/device/helper/survey.h"

#include "runtime/device/rank.h"

#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_PLATFORMS = 16, MAX_DIMENSIONS = 16, TEXT_BYTES = 16 << 10, NVIDIA_VENDOR_ID = 0x10de };

struct candidate {
    const struct opencl *cl;
    cl_platform_id platform;
    cl_device_id device;
    size_t max_group_extent[MAX_DIMENSIONS];
    struct device_info info;
    bool incomplete; /* a query failed */
};

struct survey {
    struct opencl loader, nvidia;
    const char *loader_problem;
    struct candidate found[DEVICE_MAX_DEVICES]; /* in the order of device_list */
    uint32_t count;
    bool has_nvidia;
};

static void query(struct candidate *candidate, cl_device_info what, size_t size_bytes, void *value)
{
    memset(value, 0, size_bytes);
    if (candidate->cl->GetDeviceInfo(candidate->device, what, size_bytes, value, NULL) !=
        CL_SUCCESS)
        candidate->incomplete = true;
}

static cl_uint query_uint(struct candidate *candidate, cl_device_info what)
{
    cl_uint value;
    query(candidate, what, sizeof value, &value);
    return value;
}

static cl_ulong query_ulong(struct candidate *candidate, cl_device_info what)
{
    cl_ulong value;
    query(candidate, what, sizeof value, &value);
    return value;
}

static uint32_t query_size(struct candidate *candidate, cl_device_info what)
{
    size_t value;
    query(candidate, what, sizeof value, &value);
    return value < UINT32_MAX ? (uint32_t)value : UINT32_MAX;
}

/* Some drivers pad their names with spaces. */
static void copy_trimmed(char name[DEVICE_NAME_BYTES], const char *text)
{
    text += strspn(text, " ");
    size_t length = strnlen(text, DEVICE_NAME_BYTES - 1);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    memcpy(name, text, length);
    name[length] = '\0';
}

static void describe_texts(struct candidate *candidate)
{
    struct device_info *info = &candidate->info;
    char text[TEXT_BYTES] = "";
    if (candidate->cl->GetPlatformInfo(candidate->platform, CL_PLATFORM_NAME, sizeof text, text,
                                       NULL) != CL_SUCCESS)
        candidate->incomplete = true;
    copy_trimmed(info->platform, text);
    query(candidate, CL_DEVICE_NAME, sizeof text, text);
    copy_trimmed(info->name, text);
    query(candidate, CL_DRIVER_VERSION, sizeof text, text);
    copy_trimmed(info->driver, text);
    query(candidate, CL_DEVICE_EXTENSIONS, sizeof text, text);
    if (strstr(text, "cl_nv_device_attribute_query"))
        candidate->cl->GetDeviceInfo(candidate->device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV,
                                     sizeof info->nvidia_major, &info->nvidia_major, NULL);
    info->fp64 = strstr(text, "cl_khr_fp64") != NULL;
    info->atomics64 =
        strstr(text, "cl_khr_int64_base_atomics") && strstr(text, "cl_khr_int64_extended_atomics");
}

/* The embedded profile lets `float` round towards zero, lack infinities, and convert inexactly. */
static cl_device_fp_config single_precision(struct candidate *candidate)
{
    char profile[DEVICE_NAME_BYTES];
    query(candidate, CL_DEVICE_PROFILE, sizeof profile, profile);
    return strcmp(profile, "FULL_PROFILE") == 0 ? query_ulong(candidate, CL_DEVICE_SINGLE_FP_CONFIG)
                                                : 0;
}

static void describe(struct candidate *candidate)
{
    struct device_info *info = &candidate->info;
    describe_texts(candidate);
    cl_device_type type = query_ulong(candidate, CL_DEVICE_TYPE);
    info->type = DEVICE_TYPE_OTHER;
    /* A simulator claims every type, and is no GPU. */
    if (type & CL_DEVICE_TYPE_CPU)
        info->type = DEVICE_TYPE_CPU;
    else if (type & CL_DEVICE_TYPE_GPU)
        info->type = DEVICE_TYPE_GPU;
    info->memory_bytes = query_ulong(candidate, CL_DEVICE_GLOBAL_MEM_SIZE);
    info->max_buffer_bytes = query_ulong(candidate, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    info->local_memory_bytes = query_ulong(candidate, CL_DEVICE_LOCAL_MEM_SIZE);
    info->compute_units = query_uint(candidate, CL_DEVICE_MAX_COMPUTE_UNITS);
    info->clock_mhz = query_uint(candidate, CL_DEVICE_MAX_CLOCK_FREQUENCY);
    info->max_group_items = query_size(candidate, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    info->max_parameter_bytes = query_size(candidate, CL_DEVICE_MAX_PARAMETER_SIZE);
    /* Deprecated since OpenCL 2.0, and a wrong guess costs only speed. */
    cl_bool unified = info->type == DEVICE_TYPE_CPU;
    candidate->cl->GetDeviceInfo(candidate->device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified,
                                 &unified, NULL);
    info->shares_host_memory = unified;
    cl_device_fp_config floats = single_precision(candidate);
    info->exact_float_divide = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    info->float_denormals = floats & CL_FP_DENORM;
    query(candidate, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof candidate->max_group_extent,
          candidate->max_group_extent);
}

/* Kernels are built from source with OpenCL 1.2, and share the host's byte order. */
static bool is_usable(struct candidate *candidate)
{
    char version[TEXT_BYTES];
    query(candidate, CL_DEVICE_VERSION, sizeof version, version);
    bool host_is_little = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    return strncmp(version, "OpenCL 1.2", strlen("OpenCL 1.2")) >= 0 &&
           query_uint(candidate, CL_DEVICE_AVAILABLE) &&
           query_uint(candidate, CL_DEVICE_COMPILER_AVAILABLE) &&
           (query_uint(candidate, CL_DEVICE_ENDIAN_LITTLE) != 0) == host_is_little;
}

/* By type; then a card with its own memory before one that shares the host's. */
static int rank(const struct device_info *info)
{
    return 2 * (int)info->type + info->shares_host_memory;
}

static void consider(struct survey *survey, struct candidate candidate)
{
    if (survey->count == DEVICE_MAX_DEVICES || !is_usable(&candidate))
        return;
    describe(&candidate);
    bool nvidia = query_uint(&candidate, CL_DEVICE_VENDOR_ID) == NVIDIA_VENDOR_ID;
    if (candidate.incomplete)
        return;
    survey->has_nvidia |= nvidia;
    uint32_t place = survey->count++;
    for (; place > 0 && rank(&survey->found[place - 1].info) > rank(&candidate.info); place--)
        survey->found[place] = survey->found[place - 1];
    survey->found[place] = candidate;
}

static void search(struct survey *survey, const struct opencl *cl)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (cl->GetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return;
    for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
        cl_device_id devices[DEVICE_MAX_DEVICES];
        cl_uint count = 0;
        if (cl->GetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, DEVICE_MAX_DEVICES, devices,
                             &count) != CL_SUCCESS)
            continue;
        for (cl_uint d = 0; d < count && d < DEVICE_MAX_DEVICES; d++)
            consider(survey,
                     (struct candidate){.cl = cl, .platform = platforms[p], .device = devices[d]});
    }
}

/* Containers often have NVIDIA's library but no ICD file for it. Returns advice, or "". */
static const char *search_unlisted_nvidia(struct survey *survey)
{
    if (survey->has_nvidia || access("/dev/nvidiactl", F_OK) != 0)
        return "";
    if (secure_getenv("OCL_ICD_VENDORS") || secure_getenv("GPULOOP_OPENCL_LIBRARY"))
        return "this machine has an NVIDIA GPU that OCL_ICD_VENDORS or GPULOOP_OPENCL_LIBRARY "
               "leaves out; unset it to use the GPU";
    if (opencl_load_nvidia(&survey->nvidia))
        search(survey, &survey->nvidia);
    return survey->has_nvidia
               ? ""
               : "this machine has an NVIDIA GPU, but libnvidia-opencl.so.1 is missing or finds no "
                 "device; install the driver's OpenCL library (Debian: nvidia-opencl-icd; in a "
                 "container: NVIDIA_DRIVER_CAPABILITIES=compute) and check CUDA_VISIBLE_DEVICES";
}

static void append(struct shared *shared, const char *text)
{
    size_t used = strlen(shared->start_hint);
    size_t length = strnlen(text, sizeof shared->start_hint - 1 - used);
    memmove(shared->start_hint + used, text, length);
}

static void explain_absence(const struct survey *survey, struct shared *shared)
{
    if (survey->count > 0) {
        append(shared, "no OpenCL device matches ");
        append(shared, shared->selection_from_environment ? "GPULOOP_DEVICE='" : "'");
        append(shared, shared->selection);
        append(shared, "'; the devices are");
        for (uint32_t i = 0; i < survey->count; i++) {
            char number[16];
            (void)snprintf(number, sizeof number, "%s %u: ", i ? "," : "", i);
            append(shared, number);
            append(shared, survey->found[i].info.name);
        }
    } else if (survey->loader_problem) {
        append(shared, "cannot load OpenCL (");
        append(shared, survey->loader_problem);
        append(shared, "); install an ICD loader (Debian: ocl-icd-libopencl1) and a driver");
    } else {
        append(shared, "OpenCL has no usable device; install the GPU's OpenCL driver, or PoCL "
                       "(Debian: pocl-opencl-icd) to use the CPU");
    }
    if (shared->advice[0]) {
        append(shared, "; ");
        append(shared, shared->advice);
    }
}

bool survey_choose(struct session *session)
{
    struct shared *shared = session->shared;
    struct survey survey = {0};
    /* A copy, because the next dlopen overwrites it. */
    char problem[HINT_BYTES];
    const char *loader_problem = opencl_load(&survey.loader);
    if (loader_problem) {
        (void)snprintf(problem, sizeof problem, "%s", loader_problem);
        survey.loader_problem = problem;
    } else {
        search(&survey, &survey.loader);
    }
    (void)snprintf(shared->advice, sizeof shared->advice, "%s", search_unlisted_nvidia(&survey));

    for (uint32_t i = 0; i < survey.count; i++) {
        shared->devices[i] = survey.found[i].info;
        shared->devices[i].index = i;
    }
    shared->device_count = survey.count;
    int selected = device_select(shared->devices, survey.count, shared->selection);
    if (selected < 0) {
        explain_absence(&survey, shared);
        return false;
    }
    if (device_selection_is_open(shared->selection))
        selected =
            (int)rank_device(shared->devices, survey.count, (uint32_t)selected, rank_of_process());
    const struct candidate *chosen = &survey.found[selected];
    shared->selected = (uint32_t)selected;
    session->info = &shared->devices[selected];
    session->cl = *chosen->cl;
    session->platform = chosen->platform;
    session->device = chosen->device;
    memcpy(session->max_group_extent, chosen->max_group_extent, sizeof session->max_group_extent);
    return true;
}
