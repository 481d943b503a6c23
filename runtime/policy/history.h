/* Carries a site's corrections from one process to the next, in a small file of the cache
 * directory. The last writer wins. A file that is damaged, of a later version or open to other
 * users is ignored, and so is every failure: history only sharpens predictions. Both need
 * policy_lock. */
#ifndef GPULOOP_POLICY_HISTORY_H
#define GPULOOP_POLICY_HISTORY_H

#include "runtime/policy/site.h"

/* Fills in only what this process has not yet measured. */
void history_load(struct policy_site *site);

/* Writes nothing if nothing has been measured. */
void history_save(const struct policy_site *site);

#endif
