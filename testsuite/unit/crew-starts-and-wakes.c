/* A new thread is kept off one core, and then has them all back. If that is refused, it starts
 * anyway. One that does not answer a call is reported. */
#include "runtime/crew.h"
#include "runtime/device/wait.h"
#include "testsuite/unit/core-builder.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static cpu_set_t at_start, at_work;
static bool refuses_attributes;
static atomic_bool has_come;

__typeof__(pthread_create) __real_pthread_create, __wrap_pthread_create;
__typeof__(doorbell_ring) __wrap_doorbell_ring;

void __wrap_doorbell_ring(struct doorbell *bell)
{
    (void)bell;
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    if (attributes && refuses_attributes)
        return EINVAL;
    if (attributes)
        CHECK(pthread_attr_getaffinity_np(attributes, sizeof at_start, &at_start) == 0);
    return __real_pthread_create(thread, attributes, run, argument);
}

static void meet(struct crew_work *work, struct crew_hand *hand)
{
    (void)work, (void)hand;
    if (crew_is_own_thread()) {
        CHECK(sched_getaffinity(0, sizeof at_work, &at_work) == 0);
        has_come = true;
    }
    while (!has_come)
        sched_yield();
}

static struct crew_report call(void)
{
    struct crew_report report = {0};
    crew_run(&(struct crew_work){meet, .tasks = 2, .threads = 2}, &report);
    return report;
}

int main(void)
{
    cpu_set_t allowed;
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    pid_t child = fork();
    CHECK(child >= 0);
    refuses_attributes = child == 0;
    alarm(30);
    struct crew_report report = call();
    CHECK(report.was_asleep && !report.is_overdue && report.have_all_come &&
          CPU_EQUAL(&at_work, &allowed));
    CHECK(CPU_COUNT(&at_start) == (refuses_attributes ? 0 : CPU_COUNT(&allowed) - 1));

    do {
        usleep(5000);
        report = call();
    } while (!report.was_asleep);
    CHECK(!report.is_overdue);
    while (!(report = call()).is_overdue || report.have_all_come)
        usleep(5000);
    int status = 0;
    CHECK(child == 0 || (waitpid(child, &status, 0) == child && status == 0));
    return 0;
}
