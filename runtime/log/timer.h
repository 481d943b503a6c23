/* Times the loops of a build with -fplugin-arg-gpuloop-advice. */
#ifndef GPULOOP_LOG_TIMER_H
#define GPULOOP_LOG_TIMER_H

#include "runtime/abi.h"

/* Notes when the process began. Call once. */
void timer_init(void);

/* As gpuloop_api describes them. */
uint64_t timer_start(struct gpuloop_timer *timer);
void timer_stop(struct gpuloop_timer *timer, uint64_t started, const char *file, uint32_t line,
                const char *function, const char *remark, uint32_t offloadable);

/* Logs each loop's time. */
void timer_flush(void);
/* In a forked child: drops the parent's times. */
void timer_forget(void);

#endif
