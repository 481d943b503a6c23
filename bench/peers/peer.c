#include "peer.h"

#include <limits.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* On an H100 host, copies through a pinned ring gain nothing past 4 to 8 threads (31 GB/s). */
enum { SLOTS = 4, SLOT_BYTES = 4 << 20, BLOCK_BYTES = 128 << 10, COPY_THREADS = 8 };
enum { MAX_PLATFORMS = 16, TEXT_BYTES = 1 << 16 };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;

static struct slot {
    char *bytes;
    cl_event transfer; /* null while idle */
} ring[SLOTS];

static void check(cl_int status, const char *call)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with OpenCL error %d\n", call, status);
        exit(1);
    }
}

static cl_device_id find_device(cl_device_type type)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    check(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count), "clGetPlatformIDs");
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
        cl_device_id found = NULL;
        if (clGetDeviceIDs(platforms[i], type, 1, &found, NULL) == CL_SUCCESS)
            return found;
    }
    return NULL;
}

static void read_source(char source[TEXT_BYTES])
{
    char path[PATH_MAX + sizeof ".cl"] = "";
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX);
    memcpy(path + (length < 0 ? 0 : length), ".cl", sizeof ".cl");
    FILE *file = fopen(path, "r");
    if (!file) {
        perror(path);
        exit(1);
    }
    source[fread(source, 1, TEXT_BYTES - 1, file)] = '\0';
    fclose(file);
}

static void build_program(void)
{
    static char text[TEXT_BYTES];
    read_source(text);
    const char *sources[] = {"#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                             "#pragma OPENCL FP_CONTRACT OFF\n#line 1\n",
                             text};
    cl_int status = CL_SUCCESS;
    program = clCreateProgramWithSource(context, 2, sources, NULL, &status);
    check(status, "clCreateProgramWithSource");
    status =
        clBuildProgram(program, 1, &device, "-cl-fp32-correctly-rounded-divide-sqrt", NULL, NULL);
    if (status != CL_SUCCESS && clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG,
                                                      sizeof text, text, NULL) == CL_SUCCESS)
        fputs(text, stderr);
    check(status, "clBuildProgram");
}

static char *pin(size_t size_bytes)
{
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, size_bytes, NULL, &status);
    check(status, "clCreateBuffer");
    char *bytes = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                     size_bytes, 0, NULL, NULL, &status);
    check(status, "clEnqueueMapBuffer");
    return bytes;
}

cl_command_queue peer_open_device(void)
{
    device = find_device(CL_DEVICE_TYPE_GPU);
    if (!device)
        device = find_device(CL_DEVICE_TYPE_ALL);
    check(device ? CL_SUCCESS : CL_DEVICE_NOT_FOUND, "clGetDeviceIDs");
    char name[256];
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "clGetDeviceInfo");
    fprintf(stderr, "device: %s\n", name);

    cl_int status = CL_SUCCESS;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "clCreateContext");
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "clCreateCommandQueue");
    for (int i = 0; i < SLOTS; i++)
        ring[i].bytes = pin(SLOT_BYTES);
    omp_set_num_threads(omp_get_num_procs() < COPY_THREADS ? omp_get_num_procs() : COPY_THREADS);
    return queue;
}

void peer_open(void)
{
    peer_open_device();
    build_program();
}

cl_kernel peer_kernel(const char *name)
{
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(status, "clCreateKernel");
    return kernel;
}

cl_mem peer_buffer(size_t size_bytes)
{
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size_bytes, NULL, &status);
    check(status, "clCreateBuffer");
    return buffer;
}

void peer_arguments(cl_kernel kernel, const cl_int *ints, cl_uint int_count, const cl_mem *buffers,
                    cl_uint buffer_count)
{
    for (cl_uint i = 0; i < int_count; i++)
        check(clSetKernelArg(kernel, i, sizeof(cl_int), &ints[i]), "clSetKernelArg");
    for (cl_uint i = 0; i < buffer_count; i++)
        check(clSetKernelArg(kernel, int_count + i, sizeof(cl_mem), &buffers[i]), "clSetKernelArg");
}

void peer_launch(cl_kernel kernel, size_t x, size_t y, size_t group_x, size_t group_y)
{
    size_t group[] = {group_x, group_y};
    size_t items[] = {(x + group_x - 1) / group_x * group_x, (y + group_y - 1) / group_y * group_y};
    check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, items, group, 0, NULL, NULL),
          "clEnqueueNDRangeKernel");
}

static size_t at_most(size_t value, size_t limit)
{
    return value < limit ? value : limit;
}

static void copy_with_threads(char *to, const char *from, size_t size_bytes)
{
#pragma omp parallel for
    for (size_t at = 0; at < size_bytes; at += BLOCK_BYTES)
        memcpy(to + at, from + at, at_most(size_bytes - at, BLOCK_BYTES));
}

/* The slot for the chunk at offset `at`, once its last transfer has finished. */
static struct slot *idle_slot(size_t at)
{
    struct slot *slot = &ring[at / SLOT_BYTES % SLOTS];
    if (slot->transfer) {
        check(clWaitForEvents(1, &slot->transfer), "clWaitForEvents");
        clReleaseEvent(slot->transfer);
        slot->transfer = NULL;
    }
    return slot;
}

void peer_upload(cl_mem to, const void *from, size_t size_bytes)
{
    for (size_t at = 0; at < size_bytes; at += SLOT_BYTES) {
        size_t chunk_bytes = at_most(size_bytes - at, SLOT_BYTES);
        struct slot *slot = idle_slot(at);
        copy_with_threads(slot->bytes, (const char *)from + at, chunk_bytes);
        check(clEnqueueWriteBuffer(queue, to, CL_FALSE, at, chunk_bytes, slot->bytes, 0, NULL,
                                   &slot->transfer),
              "clEnqueueWriteBuffer");
        check(clFlush(queue), "clFlush");
    }
}

void peer_copy(cl_mem to, cl_mem from, size_t size_bytes)
{
    check(clEnqueueCopyBuffer(queue, from, to, 0, 0, size_bytes, 0, NULL, NULL),
          "clEnqueueCopyBuffer");
}

void peer_download(void *to, cl_mem from, size_t size_bytes)
{
    size_t asked = 0;
    for (size_t at = 0; at < size_bytes; at += SLOT_BYTES) {
        for (; asked < at_most(size_bytes, at + (size_t)SLOTS * SLOT_BYTES); asked += SLOT_BYTES) {
            struct slot *slot = idle_slot(asked);
            check(clEnqueueReadBuffer(queue, from, CL_FALSE, asked,
                                      at_most(size_bytes - asked, SLOT_BYTES), slot->bytes, 0, NULL,
                                      &slot->transfer),
                  "clEnqueueReadBuffer");
        }
        check(clFlush(queue), "clFlush");
        copy_with_threads((char *)to + at, idle_slot(at)->bytes,
                          at_most(size_bytes - at, SLOT_BYTES));
    }
}
