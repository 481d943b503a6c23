/* The figures that predictions use: the profile's for this host and device, or built-in ones. */
#ifndef GPULOOP_POLICY_HARDWARE_H
#define GPULOOP_POLICY_HARDWARE_H

#include "cost-model/profile.h"

#include <pthread.h>

struct hardware {
    struct profile_host host;
    struct profile_device device;
    const struct classifier_table *classifier; /* null unless it is to be used */
    unsigned omp_threads, threads;             /* OpenMP's, and gpuloop's own */
    bool no_device;
    uint32_t edition; /* of the figures; from 1 */
    /* Corrections hold only for the figures that they were measured against. */
    uint64_t profile_key; /* stands for those known before start-up; constant */
    uint64_t device_key;  /* stands for the device in use; 0 until that is known */
};

/* Guards the hardware and every site. */
extern pthread_mutex_t policy_lock;

/* Reads the profile on first use. Needs the lock. */
const struct hardware *hardware_get(void);

/* The least work for which a launch could pay. Needs no lock, once hardware_get has run. */
uint64_t hardware_least_work(void);

#endif
