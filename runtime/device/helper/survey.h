/* The search of every platform for devices. */
#ifndef GPULOOP_HELPER_SURVEY_H
#define GPULOOP_HELPER_SURVEY_H

#include "runtime/device/helper/session.h"

/* Fills the shared list and advice, and points `session` at the selected device, up to but not
 * including its context. Without one, writes the hint and returns false. */
bool survey_choose(struct session *session);

#endif
