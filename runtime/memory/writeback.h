/* Brings a mirror's dirty bytes to the host, writing only those that kernels wrote: another thread
 * may own the gaps, or they may be read-only. */
#ifndef GPULOOP_MEMORY_WRITEBACK_H
#define GPULOOP_MEMORY_WRITEBACK_H

#include "runtime/memory/journal.h"
#include "runtime/memory/mirror.h"

/* Queues the comparisons that the dirty part of `within` needs. False without memory. */
bool writeback_queue(struct mirror *mirror, struct span within);

/* Delivers what was queued before the fence, which then is no longer dirty. The caller has made
 * sure that no kernel faulted. Bytes that the journal reads are saved in it first, so after a
 * failure, which may have written some, the journal can still be replayed. */
bool writeback_deliver(struct mirror *mirror, struct journal *journal, device_fence_id after);

#endif
