/* This process's place in an MPI or Slurm job, as the launcher's variables give it. */
#ifndef GPULOOP_DEVICE_RANK_H
#define GPULOOP_DEVICE_RANK_H

#include "runtime/device/device.h"

/* Both are -1 unless the job has several processes. */
struct rank {
    int32_t global, local; /* in the job, and on this machine */
};

struct rank rank_of_process(void);

/* Whether two devices are interchangeable, as the cards of one machine are. */
bool rank_devices_alike(const struct device_info *a, const struct device_info *b);
/* The ranks of a machine take turns among the devices like `list[chosen]`. Pure. */
uint32_t rank_device(const struct device_info *list, uint32_t count, uint32_t chosen,
                     struct rank rank);

#endif
