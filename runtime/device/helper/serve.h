/* The helper's main loop. */
#ifndef GPULOOP_HELPER_SERVE_H
#define GPULOOP_HELPER_SERVE_H

#include "runtime/device/helper/session.h"

/* Runs commands from the ring until the helper is dismissed or the device is lost. Call it once. */
void serve(const struct session *session);

#endif
