/* Saves what iterations are about to overwrite, for a nest each of whose iterations fills a run of
 * bytes of its own in every written array. */
#ifndef GPULOOP_RUNTIME_BACKUP_H
#define GPULOOP_RUNTIME_BACKUP_H

#include "runtime/job.h"

struct backup {
    const struct job *job;
    uint64_t trip_bytes; /* see backup_trip_bytes */
    unsigned char *room; /* that much for each iteration from `origin` on */
};

/* What one iteration writes; 0 if the nest is not of that kind. */
uint64_t backup_trip_bytes(const struct job *job);

/* Threads may call these at once, for slices that do not overlap. */
void backup_save(const struct backup *backup, int64_t origin, struct slice slice);
void backup_restore(const struct backup *backup, int64_t origin, struct slice slice);

#endif
