#include "runtime/backup.h"

#include <string.h>

/* The outermost loop's, which is the last axis of a fill. */
static int64_t stride_of(const struct job *job, const struct view *view)
{
    const struct gpuloop_array *array = view->array;
    return job->values[descriptor_fill(job->region, array)[array->fill.count - 1].stride];
}

static uint64_t magnitude(int64_t stride)
{
    return stride < 0 ? -(uint64_t)stride : (uint64_t)stride;
}

uint64_t backup_trip_bytes(const struct job *job)
{
    uint64_t sum_bytes = 0, trips = (uint64_t)job_trips(job);
    for (const struct view *view = job->views; view < job->views + job->nest->arrays.count;
         view++) {
        if (!view->written)
            continue;
        uint64_t size_bytes = span_bytes(view->fill);
        if (!size_bytes || !span_covers(view->fill, view->hull) || !view->array->fill.count ||
            size_bytes % trips || size_bytes / trips != magnitude(stride_of(job, view)))
            return 0;
        sum_bytes += size_bytes / trips;
    }
    return sum_bytes;
}

static void copy(const struct backup *backup, int64_t origin, struct slice slice, bool restores)
{
    const struct job *job = backup->job;
    unsigned char *saved = backup->room + (uint64_t)(slice.first - origin) * backup->trip_bytes;
    for (const struct view *view = job->views; view < job->views + job->nest->arrays.count;
         view++) {
        if (!view->written)
            continue;
        int64_t stride = stride_of(job, view);
        uintptr_t start = stride > 0 ? view->fill.lo + (uintptr_t)(stride * slice.first)
                                     : view->fill.hi + (uintptr_t)(stride * slice.last);
        size_t size_bytes = magnitude(stride) * (uint64_t)(slice.last - slice.first);
        if (restores)
            memcpy(host_bytes(start), saved, size_bytes);
        else
            memcpy(saved, host_bytes(start), size_bytes);
        saved += size_bytes;
    }
}

void backup_save(const struct backup *backup, int64_t origin, struct slice slice)
{
    copy(backup, origin, slice, false);
}

void backup_restore(const struct backup *backup, int64_t origin, struct slice slice)
{
    copy(backup, origin, slice, true);
}
