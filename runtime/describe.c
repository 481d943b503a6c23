#include "runtime/describe.h"

#include "runtime/engine.h"
#include "runtime/host.h"
#include "runtime/memory/keep.h"
#include "runtime/memory/stage.h"
#include "runtime/share.h"

const struct mirror *describe_mirror(const struct job *job)
{
    static const struct mirror none;
    return job->run->holds_engine ? &engine.mirror : &none;
}

/* Sampling the inputs misses the cache, which can take longer than the rest of a decision. */
static uint64_t repaid_bytes(const struct job *job)
{
    return atomic_load_explicit(&job->memory->outruns_device, memory_order_relaxed)
               ? 0
               : keep_repaid_bytes(job, describe_mirror(job));
}

struct policy_launch describe_launch(struct job *job, enum policy_readiness readiness)
{
    struct stage_sizes sizes = stage_measure(job, describe_mirror(job), ALL_ARRAYS);
    const struct gpuloop_fold *folds = descriptor_folds(job->region, job->nest);
    for (uint32_t k = 0; k < job->nest->folds.count; k++)
        sizes.download_bytes +=
            min_u64(expr_amount(job->values[folds[k].terms]), UINT64_C(1) << 52) *
            folds[k].term_bytes;
    /* Discovery has yet to find the window: expect one element for each access, up to a point. */
    for (uint32_t k = 0; job->irregular && k < job->nest->arrays.count; k++) {
        const struct view *view = &job->views[k];
        if (!view_is(view, GPULOOP_ARRAY_DISCOVER | GPULOOP_ARRAY_WILD) ||
            !span_empty(view->window))
            continue;
        uint64_t size_bytes = min_u64(expr_amount(job->values[view->array->accesses]), 1 << 27) *
                              max_u64(view->array->element_bytes, view->array->granule_bytes);
        sizes.footprint_bytes += size_bytes;
        sizes.upload_bytes += size_bytes;
        sizes.download_bytes += view->written ? size_bytes : 0;
    }
    unsigned threads = share_plan(job);
    bool looks_first = (job->needs_inspection && !job_has(job, GPULOOP_NEST_PERFORMS)) ||
                       job_has(job, GPULOOP_NEST_VETS_ANYWHERE);
    return (struct policy_launch){.nest = job->index,
                                  .values = job->values,
                                  .done = job->slice.first,
                                  .can_slice = job_has(job, GPULOOP_NEST_SLICEABLE) &&
                                               job_resumable(job) && job->writes_bounded &&
                                               !describe_mirror(job)->dirty.count,
                                  .readiness = readiness,
                                  .passed = job->passed,
                                  .threads = threads,
                                  .inspected = threads > 1 && looks_first,
                                  .keeps_check = job->needs_inspection && share_can_clear(job),
                                  .footprint_bytes = sizes.footprint_bytes,
                                  .upload_bytes = sizes.upload_bytes,
                                  .repaid_bytes = repaid_bytes(job),
                                  .download_bytes = sizes.download_bytes,
                                  .fetch_bytes = host_fetch_bytes(job)};
}

void describe_to_log(struct job *job, const struct policy_decision *decision)
{
    struct policy_times *sum = &job->run->totals.predicted;
    job->compute_s = decision->times.compute_s;
    if (job->predicted)
        return;
    job->predicted = true;
    sum->original_s += decision->times.original_s;
    sum->threads_s +=
        decision->times.threads_s > 0 ? decision->times.threads_s : decision->times.original_s;
    sum->init_s = larger_s(sum->init_s, decision->times.init_s);
    /* Launches that stay on the host each count copies that the device would have made once. */
    sum->copy_s = decision->action == POLICY_DEVICE ? sum->copy_s + decision->times.copy_s
                                                    : larger_s(sum->copy_s, decision->times.copy_s);
    sum->compute_s += decision->times.compute_s;
}
