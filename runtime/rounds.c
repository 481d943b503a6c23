#include "runtime/rounds.h"

#include "runtime/integers.h"

enum {
    /* A task takes between about a microsecond and a millisecond, and a round up to 50 ms. */
    LEAST_TASK_WORK = 16384,
    MOST_TASK_WORK = 4 << 20,
    TALLIED_BYTE_WORK = 512,
    ROUND_WORK = 256 << 20,
    LEAST_TASKS = 32,
    USUAL_TASKS = 1024,
    /* Whole vectors and cache lines. */
    TASK_ROUNDING = 16,
    /* An ordered sum's terms should still be in the cache when they are added up. */
    TASK_TERMS = 4096,
    FOLD_ROUND_TASKS = 4
};

/* Guessed work may be a hundred times too much. A round that goes by time leaves room for error. */
static const double round_s = 0.025;

static uint64_t task_trips(struct rounds_nest nest)
{
    uint64_t least_work = LEAST_TASK_WORK + TALLIED_BYTE_WORK * nest.tallied_bytes;
    uint64_t trips = min_u64(nest.trips / USUAL_TASKS, MOST_TASK_WORK / nest.trip_work);
    trips = max_u64(
        trips, min_u64(divide_up(least_work, nest.trip_work), divide_up(nest.trips, LEAST_TASKS)));
    if (nest.trip_terms)
        trips = min_u64(trips, divide_up(TASK_TERMS, nest.trip_terms));
    return trips > TASK_ROUNDING ? round_up(trips, TASK_ROUNDING) : trips;
}

struct rounds rounds_for(struct rounds_nest nest)
{
    uint64_t trips = task_trips(nest), tasks = ROUND_WORK / nest.trip_work / trips;
    double timed = nest.trip_s > 0 ? round_s / (nest.trip_s * (double)trips) : 0;
    tasks = max_u64(tasks, timed < USUAL_TASKS ? (uint64_t)timed : USUAL_TASKS);
    return (struct rounds){trips, nest.trip_terms
                                      ? FOLD_ROUND_TASKS
                                      : (uint32_t)clamp_u64(tasks, ROUND_LEAST_TASKS, USUAL_TASKS)};
}
