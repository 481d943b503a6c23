#include "runtime/policy/hardware.h"

#include "cost-model/machine.h"
#include "cost-model/model.h"
#include "runtime/device/device.h"
#include "runtime/policy/policy.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

pthread_mutex_t policy_lock = PTHREAD_MUTEX_INITIALIZER;

static struct machine_profile found;
static struct hardware hardware = {.threads = 1};
static unsigned cores; /* 0 until the profile has been read */
static char device_problem[MACHINE_PROBLEM_BYTES];
static _Atomic uint64_t least_work = GPULOOP_WORK_FLOOR;

/* FNV-1a. */
static uint64_t mix(uint64_t hash, const unsigned char *bytes, size_t size_bytes)
{
    hash ^= 0xcbf29ce484222325U;
    for (size_t k = 0; k < size_bytes; k++)
        hash = (hash ^ bytes[k]) * 0x100000001b3U;
    return hash;
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    return mix(hash, (const unsigned char *)text, strlen(text));
}

static uint64_t mix_ops(uint64_t hash, const double op_s[GPULOOP_OP_CLASSES])
{
    return mix(hash, (const unsigned char *)op_s, GPULOOP_OP_CLASSES * sizeof *op_s);
}

/* A CPU device has only the cores that this process may use. */
static struct profile_device within_cores(struct profile_device device)
{
    if (device.is_gpu || device.compute_units <= cores)
        return device;
    double share = cores / device.compute_units;
    for (int op = 0; op < GPULOOP_OP_CLASSES; op++)
        device.op_s[op] /= share;
    device.lanes *= share;
    device.compute_units = cores;
    return device;
}

static struct profile_device figures_for(const struct policy_device *device)
{
    const struct profile_device *section =
        profile_device_for(&found.profile, device->name, device->is_gpu);
    if (section)
        return within_cores(*section);
    if (device->is_gpu)
        return profile_default_gpu(device->compute_units, device->clock_mhz);
    unsigned units = device->compute_units ? device->compute_units : cores;
    return within_cores(profile_default_cpu(&found.profile.host, units));
}

static bool selects(const char *selection, const struct profile_device *device, size_t index)
{
    if (!selection)
        return true;
    if (strcasecmp(selection, "gpu") == 0 || strcasecmp(selection, "cpu") == 0)
        return device->is_gpu == (strcasecmp(selection, "gpu") == 0);
    char *end = NULL;
    unsigned long number = strtoul(selection, &end, 10);
    return *end ? strcasestr(device->name, selection) != NULL : number == index;
}

static struct profile_device expected_device(const char *selection)
{
    const struct profile *profile = &found.profile;
    const struct profile_device *best = NULL;
    for (size_t k = 0; k < profile->device_count; k++)
        if (selects(selection, &profile->devices[k], k) &&
            (!best || cost_reference_job_s(&profile->devices[k]) < cost_reference_job_s(best)))
            best = &profile->devices[k];
    if (best)
        return within_cores(*best);
    if (device_gpu_likely() && !(selection && strcasecmp(selection, "cpu") == 0))
        return profile_default_gpu(0, 0);
    return profile_default_cpu(&profile->host, cores);
}

static unsigned omp_threads(void)
{
    /* Binding has already confined this thread to one of the cores that OpenMP uses. */
    bool bound = files_setting("OMP_PROC_BIND") || files_setting("OMP_PLACES") ||
                 files_setting("GOMP_CPU_AFFINITY");
    long threads = bound ? sysconf(_SC_NPROCESSORS_ONLN) : (long)cores;
    const char *setting = files_setting("OMP_NUM_THREADS");
    long asked = setting ? strtol(setting, NULL, 10) : 0;
    if (asked > 0 && asked < threads)
        threads = asked;
    return threads > 1 ? (unsigned)threads : 1;
}

static void set_device(struct profile_device device)
{
    /* Loops of divisions and library calls are several times dearer than the typical mix. */
    const double dear_mix = 4;
    const struct profile_classifier *classifier = &found.profile.classifier;
    bool suits = !*classifier->device || strcmp(classifier->device, device.name) == 0;
    hardware.classifier = classifier->in_use && suits ? &classifier->table : NULL;
    hardware.device = device;
    hardware.edition++;
    double launch_s = hardware.threads > 1
                          ? cost_min(device.launch_s, 2 * hardware.host.fork_join_s)
                          : device.launch_s;
    double work = launch_s / (dear_mix * cost_typical_op_s(hardware.host.op_s));
    least_work = (uint64_t)cost_min(cost_max(work, GPULOOP_WORK_FLOOR), 1e18);
}

const struct hardware *hardware_get(void)
{
    if (cores)
        return &hardware;
    cores = machine_cores();
    machine_load_profile(&found);
    hardware.host = found.profile.host;
    hardware.omp_threads = omp_threads();
    set_device(expected_device(files_setting("GPULOOP_DEVICE")));

    char name[PROFILE_NAME_BYTES];
    machine_host_name(name);
    hardware.profile_key =
        mix_ops(mix_ops(mix_text(0, name), hardware.host.op_s), hardware.device.op_s);
    return &hardware;
}

uint64_t hardware_least_work(void)
{
    return atomic_load_explicit(&least_work, memory_order_relaxed);
}

void policy_use_threads(unsigned threads)
{
    pthread_mutex_lock(&policy_lock);
    hardware.threads = threads;
    pthread_mutex_unlock(&policy_lock);
}

void policy_use_device(const struct policy_device *device)
{
    pthread_mutex_lock(&policy_lock);
    hardware_get();
    hardware.no_device = !device;
    if (device) {
        set_device(figures_for(device));
        hardware.device_key = mix_text(mix_text(0, device->name), device->driver) | 1;
        if (!*device_problem)
            machine_device_mismatch(&found, device->name, device->driver, device->is_gpu,
                                    device_problem);
    }
    pthread_mutex_unlock(&policy_lock);
}

const char *policy_profile_problem(void)
{
    pthread_mutex_lock(&policy_lock);
    hardware_get();
    const char *problem = *found.problem ? found.problem : device_problem;
    if (!*problem)
        problem = NULL;
    pthread_mutex_unlock(&policy_lock);
    return problem;
}

static double speed(const struct policy_device *device)
{
    pthread_mutex_lock(&policy_lock);
    hardware_get();
    struct profile_device figures = figures_for(device);
    pthread_mutex_unlock(&policy_lock);
    return 1 / cost_reference_job_s(&figures);
}

size_t policy_best_device(const struct policy_device *devices, size_t count)
{
    size_t best = 0;
    for (size_t k = 1; k < count; k++)
        if (speed(&devices[k]) > speed(&devices[best]))
            best = k;
    return best;
}

void policy_split(const struct policy_device *devices, size_t count, double *shares)
{
    double total = 0;
    for (size_t k = 0; k < count; k++) {
        shares[k] = speed(&devices[k]);
        total += shares[k];
    }
    for (size_t k = 0; k < count; k++)
        shares[k] /= total;
}
