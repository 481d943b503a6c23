#include "runtime/device/rank.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DIGITS = 9 };

static int32_t number_in(const char *variable)
{
    const char *text = secure_getenv(variable);
    size_t digits = text ? strspn(text, "0123456789") : 0;
    return digits && digits <= MAX_DIGITS && !text[digits] ? (int32_t)strtol(text, NULL, 10) : -1;
}

struct rank rank_of_process(void)
{
    /* Slurm comes last: mpirun within an allocation inherits the batch script's variables. */
    static const struct {
        const char *global, *local, *size;
    } launchers[] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_SIZE"},
        {"PMI_RANK", "MPI_LOCALRANKID", "PMI_SIZE"},
        {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_NUM_TASKS"},
    };
    for (size_t k = 0; k < sizeof launchers / sizeof *launchers; k++) {
        struct rank rank = {number_in(launchers[k].global), number_in(launchers[k].local)};
        if (rank.local < 0)
            continue;
        int32_t size = number_in(launchers[k].size);
        /* A batch script has a local rank too, but is no step and so has no size. */
        if (size == 1 || (size < 0 && getenv("SLURM_JOB_ID") && rank.global <= 0 && !rank.local))
            break;
        rank.global = rank.global < 0 ? rank.local : rank.global;
        return rank;
    }
    return (struct rank){-1, -1};
}

bool rank_devices_alike(const struct device_info *a, const struct device_info *b)
{
    return a->type == b->type && strcmp(a->platform, b->platform) == 0;
}

uint32_t rank_device(const struct device_info *list, uint32_t count, uint32_t chosen,
                     struct rank rank)
{
    uint32_t alike[DEVICE_MAX_DEVICES], found = 0;
    for (uint32_t k = 0; k < count; k++)
        if (rank_devices_alike(&list[k], &list[chosen]))
            alike[found++] = k;
    return rank.local < 0 || !found ? chosen : alike[(uint32_t)rank.local % found];
}
