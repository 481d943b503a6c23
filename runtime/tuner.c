#include "runtime/tuner.h"

#include "runtime/schedules.h"
#include "runtime/settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_CLASSES = 32,
    TRIALS_EACH = 3,
    /* A schedule is tried if its merit is at least the highest divided by this. */
    MERIT_SPREAD = 2,
    UNDECIDED = GPULOOP_MAX_SCHEDULES + 1,
    TOPIC_BYTES = 80
};

/* How long a class must have run before rivals are built. On a CPU the builds take its cores. */
static const double gpu_warm_s = 0.02, cpu_warm_s = 2;
/* A rival must win by more than noise, and one that loses by far gets no second try. */
static const double winning_ratio = 0.99, hopeless_ratio = 1.3;

/* Launches whose extents and work agree within a factor of four. */
struct size_class {
    struct size_class *next;
    uint64_t key, launches;
    double work;
    uint32_t best; /* or UNDECIDED */
    bool is_settled;
    struct standing trials[GPULOOP_MAX_SCHEDULES + 1];
};

/* The one rival that is being built, so that tuning never holds up a build that a job needs. */
static device_program building;

static uint64_t key_of(const struct job *job)
{
    const struct gpuloop_kernel *kernel = schedule_kernels(job, 0) + job->nest->kernels.count - 1;
    const gpuloop_ref sizes[] = {job->nest->work, kernel->extent[0], kernel->extent[1],
                                 kernel->extent[2]};
    uint64_t key = 0;
    for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++)
        key =
            key << 8 | (uint64_t)(64 - __builtin_clzll(expr_amount(job->values[sizes[k]]) | 1)) / 2;
    return key;
}

static void name_topic(const struct job *job, uint64_t key, char topic[TOPIC_BYTES])
{
    snprintf(topic, TOPIC_BYTES, "schedule %016" PRIx64 " %" PRIu32 " %08" PRIx64,
             job->region->hash, job->index, key);
}

/* Null past the limit, or without memory. */
static struct size_class *find_class(const struct job *job)
{
    uint64_t key = key_of(job);
    uint32_t count = 0;
    struct size_class *class = job->memory->classes;
    for (; class && class->key != key; class = class->next)
        count++;
    if (class || count == MAX_CLASSES || !(class = calloc(1, sizeof *class)))
        return class;
    char topic[TOPIC_BYTES];
    name_topic(job, key, topic);
    class->key = key;
    class->is_settled = device_recall(unit_main()->device, topic, &class->best) &&
                        class->best < schedules_count(job);
    class->best = class->is_settled ? class->best : UNDECIDED;
    class->next = job->memory->classes;
    return job->memory->classes = class;
}

static bool is_built(const struct job *job, uint32_t schedule)
{
    device_program program = schedule_program(job, schedule, false);
    return program && device_program_poll(unit_main()->device, program) == DEVICE_BUILT;
}

static uint32_t most_promising(const struct job *job)
{
    uint32_t top = 0;
    for (uint32_t k = 1; k < schedules_count(job); k++)
        if (!schedule_is_specialised(job, k) && schedule_merit(job, k) > schedule_merit(job, top))
            top = k;
    return top;
}

static bool is_rival(const struct job *job, uint32_t schedule, uint32_t top)
{
    return schedule_merit(job, schedule) >= schedule_merit(job, top) / MERIT_SPREAD;
}

static bool has_best(const struct job *job, const struct size_class *class)
{
    return class && class->best != UNDECIDED && schedule_merit(job, class->best) > 0;
}

/* GPULOOP_SCHEDULE's, or the next that can run. */
static uint32_t named_schedule(const struct job *job)
{
    uint64_t wanted = settings.schedule == SCHEDULE_EACH ? job->memory->launches + 1
                                                         : (uint64_t)settings.schedule;
    while (!schedule_can_run(job, wanted % schedules_count(job), unit_main()->info))
        wanted++;
    return wanted % schedules_count(job);
}

uint32_t tuner_needs(const struct job *job)
{
    if (schedules_count(job) == 1)
        return 0;
    schedules_watch_constants(job);
    if (settings.schedule != SCHEDULE_TUNED)
        return named_schedule(job);
    const struct size_class *class = find_class(job);
    bool is_known = has_best(job, class) && !schedule_is_specialised(job, class->best);
    if (is_known && is_built(job, class->best))
        return class->best;
    uint32_t top = most_promising(job);
    if (is_built(job, top))
        return top;
    for (uint32_t k = 0; k < schedules_count(job); k++)
        if (!schedule_is_specialised(job, k) && is_built(job, k) && is_rival(job, k, top))
            return k;
    return is_known ? class->best : top;
}

/* ---- Trials. ---- */

static bool becomes_built(const struct job *job, uint32_t schedule)
{
    if (!schedule_program(job, schedule, false) &&
        device_program_poll(unit_main()->device, building) != DEVICE_BUILDING)
        building = schedule_program(job, schedule, true);
    return is_built(job, schedule);
}

static bool needs_trial(const struct size_class *class, uint32_t schedule)
{
    const struct standing *trial = &class->trials[schedule];
    return trial->ended < TRIALS_EACH &&
           !(trial->s_per_work > hopeless_ratio * class->trials[class->best].s_per_work);
}

static void update_best(const struct job *job, struct size_class *class)
{
    for (uint32_t k = 0; k < schedules_count(job); k++) {
        double time = class->trials[k].s_per_work;
        if (time > 0 && (class->best == UNDECIDED ||
                         time < winning_ratio * class->trials[class->best].s_per_work))
            class->best = k;
    }
}

/* The schedule to time on this launch, or UNDECIDED. `usual` runs otherwise. */
static uint32_t next_trial(const struct job *job, struct size_class *class, uint32_t usual)
{
    update_best(job, class);
    if (class->best == UNDECIDED) {
        const struct standing *trial = &class->trials[usual];
        bool is_due = class->launches > 1 && trial->started == trial->ended;
        return is_due && trial->ended < TRIALS_EACH ? usual : UNDECIDED;
    }
    if (class->work * class->trials[class->best].s_per_work <
        (unit_main()->info->type == DEVICE_TYPE_CPU ? cpu_warm_s : gpu_warm_s))
        return UNDECIDED;
    uint32_t top = most_promising(job);
    bool is_over = true;
    for (uint32_t k = 0; k < schedules_count(job); k++) {
        if (!is_rival(job, k, top) || !needs_trial(class, k))
            continue;
        is_over = false;
        if (class->trials[k].started == class->trials[k].ended && becomes_built(job, k))
            return k;
    }
    if (is_over) {
        char topic[TOPIC_BYTES];
        name_topic(job, class->key, topic);
        device_remember(unit_main()->device, topic, class->best);
        class->is_settled = true;
    }
    return UNDECIDED;
}

static void tune(const struct job *job, struct choice *choice, bool may_time)
{
    struct size_class *class = find_class(job);
    uint32_t wanted = has_best(job, class) ? class->best : most_promising(job);
    /* Until there has been a second launch, every scalar looks constant. */
    bool is_early = job->memory->launches < 2 && schedule_is_specialised(job, wanted);
    if (!is_early && becomes_built(job, wanted))
        choice->schedule = wanted;
    if (!class || class->is_settled)
        return;
    class->launches++;
    class->work += (double)expr_amount(job->values[job->nest->work]);
    uint32_t tried = may_time ? next_trial(job, class, choice->schedule) : UNDECIDED;
    if (tried != UNDECIDED)
        *choice =
            (struct choice){.schedule = tried, .is_timed = true, .trial = &class->trials[tried]};
}

struct choice tuner_choose(const struct job *job)
{
    struct choice choice = {.schedule = job->schedule};
    uint64_t launches = ++job->memory->launches;
    laps_collect();
    bool may_time = laps_have_room(job);
    choice.is_timed = may_time && settings.logging &&
                      (!(launches & (launches - 1)) || settings.schedule == SCHEDULE_EACH);
    if (settings.schedule == SCHEDULE_TUNED && schedules_count(job) > 1)
        tune(job, &choice, may_time);
    choice.program = schedule_program(job, choice.schedule, false);
    return choice;
}
