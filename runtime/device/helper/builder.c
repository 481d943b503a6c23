#include "runtime/device/helper/builder.h"

#include "runtime/device/cache.h"
#include "runtime/device/wait.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_BUILDS_AT_ONCE = 4 };

struct build {
    struct builder *builder;
    device_program program;
    char *text; /* owned */
};

void builder_init(struct builder *builder, const struct session *session)
{
    builder->session = session;
    unsigned turns = (wait_processors() + 1) / 2;
    sem_init(&builder->turns, 0, turns < MAX_BUILDS_AT_ONCE ? turns : MAX_BUILDS_AT_ONCE);
}

void builder_add_text(struct builder *builder, const unsigned char *bytes, size_t size_bytes)
{
    char *longer = realloc(builder->text, builder->text_bytes + size_bytes);
    if (!longer) {
        builder->text_lost = true;
        return;
    }
    memcpy(longer + builder->text_bytes, bytes, size_bytes);
    builder->text = longer;
    builder->text_bytes += size_bytes;
}

/* The cached binary that this thread is handing to the driver. */
static _Thread_local struct loading {
    const char *directory;
    struct cache_key key;
} loading;

/* A driver may abort on a binary that it wrote itself. That must cost one run, not every run. */
static void evict_and_abort(int signal_number)
{
    if (loading.directory)
        cache_evict(loading.directory, loading.key);
    (void)raise(signal_number);
}

static cl_program build_from_cache(const struct session *session, struct cache_key key)
{
    const struct opencl *cl = &session->cl;
    struct cache_binary binary = cache_load(session->shared->cache_directory, key);
    if (!binary.bytes)
        return NULL;
    const unsigned char *bytes = binary.bytes;
    loading = (struct loading){session->shared->cache_directory, key};
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = evict_and_abort, .sa_flags = SA_RESETHAND},
              NULL);
    cl_program program = cl->CreateProgramWithBinary(session->context, 1, &session->device,
                                                     &binary.size_bytes, &bytes, NULL, NULL);
    if (program &&
        cl->BuildProgram(program, 1, &session->device, key.options, NULL, NULL) != CL_SUCCESS) {
        cl->ReleaseProgram(program);
        program = NULL;
    }
    loading.directory = NULL;
    free(binary.bytes);
    return program;
}

static void store_in_cache(const struct session *session, struct cache_key key, cl_program program)
{
    const struct opencl *cl = &session->cl;
    struct cache_binary binary = {0};
    if (cl->GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof binary.size_bytes,
                           &binary.size_bytes, NULL) != CL_SUCCESS ||
        binary.size_bytes == 0)
        return;
    binary.bytes = calloc(1, binary.size_bytes);
    if (binary.bytes && cl->GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary.bytes,
                                           (void *)&binary.bytes, NULL) == CL_SUCCESS)
        cache_store(session->shared->cache_directory, key, binary);
    free(binary.bytes);
}

static void copy_compiler_log(const struct session *session, cl_program program,
                              char log[BUILD_LOG_BYTES])
{
    const struct opencl *cl = &session->cl;
    size_t size_bytes = 0;
    cl->GetProgramBuildInfo(program, session->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size_bytes);
    char *whole = size_bytes > 1 ? calloc(1, size_bytes + 1) : NULL;
    if (whole && cl->GetProgramBuildInfo(program, session->device, CL_PROGRAM_BUILD_LOG, size_bytes,
                                         whole, NULL) == CL_SUCCESS)
        (void)snprintf(log, BUILD_LOG_BYTES, "%s", whole);
    free(whole);
}

static cl_program build_from_source(const struct session *session, struct cache_key key,
                                    char log[BUILD_LOG_BYTES])
{
    const struct opencl *cl = &session->cl;
    cl_int status = CL_SUCCESS;
    cl_program program =
        cl->CreateProgramWithSource(session->context, 1, &key.source, NULL, &status);
    if (program)
        status = cl->BuildProgram(program, 1, &session->device, key.options, NULL, NULL);
    if (status == CL_SUCCESS) {
        store_in_cache(session, key, program);
        return program;
    }
    (void)snprintf(log, BUILD_LOG_BYTES, "%s (%d)", opencl_status_name(status), status);
    if (program) {
        copy_compiler_log(session, program, log);
        cl->ReleaseProgram(program);
    }
    return NULL;
}

static void publish(struct builder *builder, device_program program, cl_program built)
{
    struct shared *shared = builder->session->shared;
    builder->programs[program] = built;
    shared->programs[program].build = built ? DEVICE_BUILT : DEVICE_BROKEN;
    doorbell_ring(&shared->to_program);
}

static void *run_build(void *argument)
{
    struct build *build = argument;
    struct builder *builder = build->builder;
    const struct session *session = builder->session;
    struct program_status *status = &session->shared->programs[build->program];
    struct cache_key key = {build->text + strlen(build->text) + 1, build->text, session->info};

    /* One process builds while the others wait for its binary. Besides saving work, that keeps PoCL
     * from packing another process's half-written files into the binary. */
    double start_s = wait_now_s();
    cl_program built = NULL;
    for (int pass = 0; pass < 2 && !built; pass++) {
        int lock = cache_lock(session->shared->cache_directory, key, pass == 1);
        built = build_from_cache(session, key);
        if (!built && pass == 1) {
            while (sem_wait(&builder->turns) != 0)
                continue;
            start_s = wait_now_s();
            built = build_from_source(session, key, status->log);
            sem_post(&builder->turns);
        }
        if (lock >= 0)
            close(lock);
    }
    status->build_s = wait_now_s() - start_s;
    publish(builder, build->program, built);
    free(build->text);
    free(build);
    return NULL;
}

void builder_start(struct builder *builder, device_program program)
{
    struct build *build = builder->text_lost ? NULL : malloc(sizeof *build);
    if (build) {
        *build = (struct build){builder, program, builder->text};
        pthread_t thread;
        if (pthread_create(&thread, NULL, run_build, build) == 0)
            pthread_detach(thread);
        else
            run_build(build);
    } else {
        free(builder->text);
        (void)snprintf(builder->session->shared->programs[program].log, BUILD_LOG_BYTES,
                       "out of memory");
        publish(builder, program, NULL);
    }
    builder->text = NULL;
    builder->text_bytes = 0;
    builder->text_lost = false;
}

cl_program builder_program(const struct builder *builder, device_program program)
{
    bool built = builder->session->shared->programs[program].build == DEVICE_BUILT;
    return built ? builder->programs[program] : NULL;
}
