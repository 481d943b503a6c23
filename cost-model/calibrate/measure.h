/* Measures the figures of a profile. Progress and failures go to standard error. */
#ifndef GPULOOP_CALIBRATE_MEASURE_H
#define GPULOOP_CALIBRATE_MEASURE_H

#include "cost-model/calibrate/stopwatch.h"
#include "cost-model/profile.h"
#include "runtime/device/device.h"

bool measure_host(struct effort effort, struct profile_host *host);
void measure_threads(struct effort effort, struct profile_host *host);

/* Starts and ends the device itself, since that is one of the things to be timed. */
bool measure_device(const struct device_info *info, const struct profile_host *host,
                    struct effort effort, struct profile_device *figures);

/* Builds a one-line kernel that adds `nonce`, runs it and checks its result. Returns null, or what
 * went wrong, which is valid as long as the device. */
const char *measure_trial_kernel(struct device *device, uint32_t nonce);

#endif
