/* Clocks, spinning and sleeping, for both processes. All of it leaves errno alone, and none of it
 * is a cancellation point. */
#ifndef GPULOOP_DEVICE_WAIT_H
#define GPULOOP_DEVICE_WAIT_H

#include "runtime/device/protocol.h"

double wait_now_s(void);

/* How many processors the calling thread may use. */
unsigned wait_processors(void);

/* How long a spin may last before sleeping is better, with this device at work. */
double wait_spin_s(const struct device_info *info);

/* One turn of a spin that has lasted `spun_s`. Later turns yield the processor, in case the thread
 * that is being waited for needs it. */
void wait_relax(double spun_s);

/* To sleep without missing news: arm, look for the news once more, then sleep or disarm. */
uint32_t doorbell_arm(struct doorbell *bell);
void doorbell_disarm(struct doorbell *bell);
void doorbell_sleep(struct doorbell *bell, uint32_t armed, double timeout_s);

/* Call after a sequentially consistent store of the news. */
void doorbell_ring(struct doorbell *bell);

#endif
