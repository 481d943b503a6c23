/* Calls a nest's twin and helpers, in the program's floating-point mode, on any thread. */
#include "runtime/settings.h"
#include "runtime/sharing.h"
#include "runtime/signals.h"

#include <string.h>

struct slice sharing_task_slice(const struct sharing *sharing, const struct batch *batch,
                                uint32_t task)
{
    int64_t first = batch->slice.first + task * sharing->task_trips;
    return (struct slice){first, task + 1 < batch->tasks ? first + sharing->task_trips
                                                         : batch->slice.last};
}

/* Rounds are of about one size, so that the last is not too small to share. */
void sharing_next_batch(struct sharing *sharing, struct slice rest)
{
    uint64_t left = divide_up((uint64_t)(rest.last - rest.first), (uint64_t)sharing->task_trips);
    uint64_t tasks = divide_up(left, divide_up(left, sharing->round_tasks));
    sharing->batch.tasks = (uint32_t)tasks;
    sharing->batch.slice = rest;
    if (tasks < left)
        sharing->batch.slice.last = rest.first + (int64_t)tasks * sharing->task_trips;
}

static uint64_t *task_words(const struct sharing *sharing, const struct batch *batch, uint32_t task)
{
    return batch->words + (size_t)task * sharing->part_words;
}

/* Puts this thread in the program's floating-point mode, and returns the state that it had. */
static struct guest begin_tasks(const struct sharing *sharing)
{
    struct guest own = {.error = errno};
    uint64_t status = atomic_load_explicit(&sharing->fp_status, memory_order_relaxed);
    fp_get(&own);
    if (own.fp_control != sharing->fp_control || (own.fp_status & ~status))
        fp_set(sharing->fp_control, status);
    errno = 0;
    return own;
}

static void end_tasks(struct sharing *sharing, const struct guest *own)
{
    struct guest after;
    fp_get(&after);
    if (after.fp_status & ~atomic_load_explicit(&sharing->fp_status, memory_order_relaxed))
        atomic_fetch_or(&sharing->fp_status, after.fp_status);
    /* The flags stay, since setting them is slow and they are the runtime's own from here on. */
    if (after.fp_control != own->fp_control)
        fp_set(own->fp_control, after.fp_status);
    errno = own->error;
}

static void note_error(struct sharing *sharing, uint32_t task)
{
    uint64_t error = (uint64_t)task << 32 | (uint32_t)errno;
    for (uint64_t known = atomic_load(&sharing->error); known < error;)
        if (atomic_compare_exchange_weak(&sharing->error, &known, error))
            break;
    errno = 0;
}

void sharing_inspect_tasks(struct crew_work *work, struct crew_hand *hand)
{
    struct sharing *sharing = (struct sharing *)work;
    struct guest own = begin_tasks(sharing);
    uint64_t words[WRITTEN_WORDS], *order = words + sharing->written_words;
    memcpy(words, sharing->written, sharing->written_words * sizeof *words);
    for (uint32_t task; !atomic_load(&sharing->rejected) && crew_take(hand, &task);) {
        struct slice slice = sharing_task_slice(sharing, &sharing->batch, task);
        *order = sharing->performs ? GPULOOP_ORDER_PERFORM : GPULOOP_ORDER_CHECK;
        if (sharing->performs)
            backup_save(&sharing->backup, sharing->batch.slice.first, slice);
        if (!sharing->helpers.inspect(sharing->slots, slice.first, slice.last, words))
            atomic_store(&sharing->rejected, true);
        if (!sharing->performs)
            continue;
        sharing->progress[task] = *order == GPULOOP_ORDER_REPEAT ? TO_REPEAT : BEGUN;
        if (*order == GPULOOP_ORDER_REPEAT)
            atomic_store(&sharing->has_repeats, true);
    }
    if (sharing->performs && !atomic_load(&sharing->rejected))
        end_tasks(sharing, &own);
    else
        guest_leave(&own);
}

static void join_parts(const struct sharing *sharing, const struct batch *batch)
{
    for (uint32_t task = 0; task < batch->tasks; task++) {
        struct slice slice = sharing_task_slice(sharing, batch, task);
        sharing->helpers.join(sharing->slots, slice.first, slice.last,
                              task_words(sharing, batch, task));
    }
}

void sharing_join_batch(struct sharing *sharing, const struct batch *batch)
{
    struct guest own = begin_tasks(sharing);
    join_parts(sharing, batch);
    end_tasks(sharing, &own);
}

void sharing_run_parts(struct crew_work *work, struct crew_hand *hand)
{
    struct sharing *sharing = (struct sharing *)work;
    struct guest own = begin_tasks(sharing);
    for (uint32_t task; crew_take(hand, &task);) {
        if (sharing->unjoined.tasks && task-- == 0) {
            join_parts(sharing, &sharing->unjoined);
            continue;
        }
        struct slice slice = sharing_task_slice(sharing, &sharing->batch, task);
        sharing->helpers.part(sharing->slots, slice.first, slice.last,
                              task_words(sharing, &sharing->batch, task));
        if (errno)
            note_error(sharing, task);
    }
    end_tasks(sharing, &own);
}

void sharing_run_twins(struct crew_work *work, struct crew_hand *hand)
{
    struct sharing *sharing = (struct sharing *)work;
    struct guest own = begin_tasks(sharing);
    /* Twins write their output slots even when they stop short. */
    uint64_t slots[GPULOOP_MAX_SLOTS];
    memcpy(slots, sharing->slots, sharing->slot_bytes);
    for (uint32_t task; crew_take(hand, &task);) {
        struct slice slice = sharing_task_slice(sharing, &sharing->batch, task);
        bool is_last = slice.last == sharing->trips;
        if (sharing->performs && sharing->progress[task] != TO_REPEAT)
            continue;
        sharing->twin(slots, slice.first, is_last ? INT64_MAX : slice.last);
        if (errno)
            note_error(sharing, task);
        if (is_last) {
            memcpy(sharing->job->outputs, slots, sharing->slot_bytes);
            sharing->ended = true;
        }
    }
    end_tasks(sharing, &own);
}

void sharing_run_bands(struct crew_work *work, struct crew_hand *hand)
{
    struct sharing *sharing = (struct sharing *)work;
    struct guest own = begin_tasks(sharing);
    struct slice slice = sharing->batch.slice;
    int64_t last = slice.last == sharing->trips ? INT64_MAX : slice.last;
    for (uint32_t task; crew_take(hand, &task);) {
        uint64_t words[] = {((uint64_t)task << GPULOOP_BAND_BITS) / work->tasks,
                            ((uint64_t)(task + 1) << GPULOOP_BAND_BITS) / work->tasks};
        sharing->helpers.band(sharing->slots, slice.first, last, words);
    }
    end_tasks(sharing, &own);
}

/* Returns the first iteration that fails, or the slice's end. */
static int64_t vet(struct sharing *sharing, struct slice slice)
{
    uint64_t words[WRITTEN_WORDS], *reached = words + sharing->written_words;
    memcpy(words, sharing->written, sharing->written_words * sizeof *words);
    *reached = (uint64_t)slice.first;
    struct guest own = begin_tasks(sharing);
    bool passed = sharing->helpers.vet(sharing->slots, slice.first, slice.last, words);
    guest_leave(&own);
    return passed ? slice.last : (int64_t)*reached;
}

static void vet_tasks(struct crew_work *work, struct crew_hand *hand)
{
    struct sharing *sharing = (struct sharing *)work;
    for (uint32_t task; crew_take(hand, &task);) {
        struct slice slice = sharing_task_slice(sharing, &sharing->batch, task);
        int64_t known = atomic_load(&sharing->vetted),
                reached = slice.first < known ? vet(sharing, slice) : slice.last;
        while (reached < slice.last && reached < known &&
               !atomic_compare_exchange_weak(&sharing->vetted, &known, reached))
            continue;
    }
}

int64_t sharing_vet(struct sharing *sharing, struct slice slice)
{
    if (!job_has(sharing->job, GPULOOP_NEST_VETS_ANYWHERE))
        return vet(sharing, slice);
    sharing->vetted = slice.last;
    sharing->work.run = vet_tasks;
    for (struct slice rest = slice; rest.first < sharing->vetted;
         rest.first = sharing->batch.slice.last) {
        sigset_t saved;
        if (settings.forked)
            return rest.first;
        sharing_next_batch(sharing, rest);
        sharing->work.tasks = sharing->batch.tasks;
        signals_block_handled(&saved);
        crew_run(&sharing->work, &sharing->report);
        signals_restore(&saved);
    }
    return sharing->vetted;
}
