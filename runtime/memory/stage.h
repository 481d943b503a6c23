/* Puts a planned job's arrays into a mirror. */
#ifndef GPULOOP_MEMORY_STAGE_H
#define GPULOOP_MEMORY_STAGE_H

#include "runtime/job.h"
#include "runtime/memory/journal.h"
#include "runtime/memory/mirror.h"

struct stage_sizes {
    uint64_t footprint_bytes;
    uint64_t upload_bytes;   /* what the mirror lacks */
    uint64_t download_bytes; /* what is written, and not yet dirty */
};

struct stage_sizes stage_measure(const struct job *job, const struct mirror *mirror,
                                 array_set arrays);

/* Device memory. */
struct stage_room {
    uint64_t memory_bytes;  /* for all of it */
    uint64_t largest_bytes; /* the largest buffer, nearly */
};

struct stage_room stage_room_for(const struct job *job, array_set arrays);

enum stage_result { STAGE_OK, STAGE_NO_ROOM, STAGE_UNREADABLE };

/* Makes room and uploads. Whatever the result, the mirror is sound and nothing more is dirty. */
enum stage_result stage_upload(const struct job *job, struct mirror *mirror, array_set arrays);

/* Tells the journal which old bytes a replay of the job would read. Call it before stage_mark. */
void stage_note_inputs(const struct job *job, const struct mirror *mirror, struct journal *journal);

/* Marks what kernels will write as dirty. From here on they must run, or the mirror be dropped. */
void stage_mark(const struct job *job, struct mirror *mirror, array_set arrays);

/* Sets each view's buffer and origin. */
void stage_bind(struct job *job, const struct mirror *mirror, array_set arrays);

/* The hull of what is written through a view. */
struct span stage_written(const struct job *job, const struct view *view);

#endif
