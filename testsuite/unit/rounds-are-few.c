/* Threads meet only as often as the clock calls for, however much work was guessed. */
#include "runtime/rounds.h"
#include "testsuite/unit/core-builder.h"

int main(void)
{
    struct rounds_nest rows = {.trips = 4000, .trip_work = 100000000};
    const struct rounds guessed = rounds_for(rows);
    CHECK(guessed.task_trips == 1 && guessed.tasks == ROUND_LEAST_TASKS);

    for (int doublings = 0; doublings < 20; doublings++) {
        rows.trip_s = 1e-7 * (1 << doublings);
        struct rounds timed = rounds_for(rows);
        double round_s = timed.tasks * rows.trip_s;
        CHECK(timed.task_trips == guessed.task_trips);
        CHECK(round_s > 0.02 || timed.tasks >= 1000);
        CHECK(round_s < 0.05 || timed.tasks == ROUND_LEAST_TASKS);
    }

    /* An ordered sum's terms must stay in the cache. */
    rows.trip_s = 1e-6;
    rows.trip_terms = 5000;
    CHECK(rounds_for(rows).tasks < ROUND_LEAST_TASKS);
    return 0;
}
