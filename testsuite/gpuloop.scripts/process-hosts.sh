#!/bin/sh
# Offloading survives dlclose, fork and exit during start-up, and a program with its own OpenCL.
# shellcheck source=testsuite/lib/script.sh
. "$TEST_SRCDIR/testsuite/lib/script.sh"
require_opencl

build_relax
gpuloop_cc -O2 -DLIBRARY -fPIC -shared "$RELAX" -o librelax.so
cat >host.c <<'END'
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *relax_once(void *unused)
{
    void *library = dlopen("./librelax.so", RTLD_NOW);
    ((void (*)(void))dlsym(library, "relax"))();
    dlclose(library);
    return unused;
}

static int with_own_opencl(void)
{
    cl_platform_id platform;
    cl_device_id device;
    int sent = 42, received = 0;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof sent, &sent, NULL);
    relax_once(NULL);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof sent, &received, 0, NULL, NULL);
    return received != sent;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    int status = 0;
    if (!strcmp(argv[1], "opencl"))
        return with_own_opencl();
    if (!strcmp(argv[1], "reload"))
        return relax_once(NULL) || relax_once(NULL);
    /* The other thread is at some point of start-up when the time is up. */
    void (*relax)(void) = (void (*)(void))dlsym(dlopen("./librelax.so", RTLD_NOW), "relax");
    pthread_create(&thread, NULL, relax_once, NULL);
    usleep(atoi(argv[argc - 1]));
    if (!strcmp(argv[1], "exit"))
        return 7;
    if (fork() == 0) {
        if (!freopen("child", "w", stdout))
            _exit(1);
        relax();
        _exit(fflush(stdout));
    }
    wait(&status);
    pthread_join(thread, NULL);
    return status != 0;
}
END
echo '#include <CL/cl.h>' | plain_cc -E - >/dev/null || skip "this compiler does not see OpenCL"
plain_cc -O2 -pthread host.c -o host -ldl -lOpenCL

on_device opencl.log ./host opencl >actual
expect_same expected actual
expect_log opencl.log '.ran == "device"'

on_device reload.log ./host reload >actual
cat expected expected >twice
expect_same twice actual
jq -es 'map(select(.ran == "device").calls) | add == 2' reload.log

for delay_us in 0 1000 5000 30000; do
    expect_status 7 on_device exit.log ./host exit $delay_us
    expect_no_match . err
    # The child shares the arrays as they were at the fork, so only its end is certain.
    expect_status 0 on_device fork.log ./host fork $delay_us
    expect_match '^step 5' child
    expect_match "^$(tail -n 1 expected)" out
done

# Some of these fork while the other thread is loading the runtime.
for delay_us in $(seq 0 5 200); do
    expect_status 0 env GPULOOP_MODE=threads ./host fork "$delay_us"
done
