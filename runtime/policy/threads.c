#include "runtime/policy/threads.h"

/* Threads must be predicted to win by the site's margin, or by this once both ways were timed. */
static const double measured_margin = 1.1;

/* Starting and ending them takes the program 0.1 to 0.3 ms, and they may come 1.3 ms later. So
 * they gain nothing on less than this much of one thread's work. */
static const double worth_starting_s = 1e-3;

/* From then on its C library takes locks, which adds up to 10 ns to getc and putc. A program that
 * uses those is expected to move half of a loop's bytes with them. */
static const double locking_s_per_byte = 5e-9;

/* A loop whose trips are known has taken up to this many times as long as modelled. */
static const double model_reach = 10;

/* A guessed trip count may be this much too low, and a nest that cannot be sliced would not show
 * that before its end. */
static const double guess_reach = 16;

/* It may also be this much too high. Beyond that, timing an iteration could delay threads too long.
 */
static const double guess_excess = 25;

/* Below this, the fixed costs and the caches' contents matter as much as the work does. Timing such
 * a launch on one thread costs little, so it is done first, and again now and then. Two buffers
 * that take turns make the first two slow with page faults. */
static const double short_launch_s = 1e-3;
enum { SERIAL_SAMPLES = 3, FIRST_SAMPLES = 2, RETIME_LAUNCHES = 1024 };

/* This many launches in a row, which outlast a waking, must find the threads asleep before that
 * counts as their cost. */
enum { SLEEPY_LAUNCHES = 3 };

/* A time loop is expected to check the reads of a few buffers that take turns, and then no more. */
enum { FREE_CHECKS = 3 };

/* The system may take this long to move new threads to cores of their own, and to wake them all. */
static const double youth_s = 3e-3, waking_s = 0.5e-3;

/* That is over once they have all come to this many launches, and so have filled their caches. */
enum { WARMING_LAUNCHES = 16 };

/* No launch on waiting threads has this much that is not work. */
static const double overhead_s = 50e-6;

/* Each whole launch on one thread takes threads this share of the way back to the model's time. */
static const double forgiveness = 1.0 / 256;

/* On a busy machine a thread may lose its core in the middle of a task. Recent gains, up to
 * `most_credit_s`, pay for such waits; beyond them the threads rest for `rest_factor` times as
 * long.
 */
static const double first_credit_s = 1e-3, most_credit_s = 0.1, rest_factor = 64;

static struct {
    double forgone_s, credit_s, rest_s;
    double locking_s;       /* what they may cost the rest of the program */
    double warming_s;       /* on threads, until they are all at work */
    double counted_until_s; /* the time up to which `rest_s` has been served */
    uint32_t full_launches; /* since they were last asleep */
    bool started;
} ledger;

double threads_price_s(void)
{
    return worth_starting_s * (1 - 1.0 / hardware_get()->threads) + ledger.locking_s;
}

bool threads_are_paid_for(void)
{
    return ledger.started || ledger.forgone_s >= threads_price_s();
}

bool threads_are_resting(void)
{
    return ledger.rest_s > 0;
}

void threads_note_time(double now_s)
{
    ledger.rest_s = cost_max(0, ledger.rest_s - cost_max(0, now_s - ledger.counted_until_s));
    ledger.counted_until_s = cost_max(now_s, ledger.counted_until_s);
}

static bool must_time_serial(const struct question *question)
{
    const struct site_size *size = question->size;
    return question->host_s < short_launch_s &&
           (question->launch->done == 0 || !question->known->guessed) &&
           (size->host_samples < SERIAL_SAMPLES || size->shared_in_a_row >= RETIME_LAUNCHES);
}

/* Whether a guess should be timed before threads are started on it. */
static bool may_be_overrated(const struct question *question,
                             const struct policy_decision *decision)
{
    return !ledger.started && question->known->guessed && !question->size->host.known &&
           question->can_slice && decision->done == 0 &&
           question->host_s < guess_excess * worth_starting_s &&
           question->host_s < SITE_SLICE_S * (double)decision->trips;
}

bool threads_want_glimpse(const struct site_size *size, double modelled_s)
{
    return !size->host.known && !size->threads.known && !size->host_samples &&
           modelled_s * model_reach > worth_starting_s / 2 && modelled_s < 2 * short_launch_s;
}

static bool is_check_free(const struct policy_run *run, const struct question *question)
{
    const struct policy_launch *launch = question->launch;
    return launch->inspected && launch->keeps_check && launch->done == 0 &&
           question->known->tally.free_checks < FREE_CHECKS &&
           run->launches > run->launches_done + FREE_CHECKS;
}

/* Sets the decision's times for threads, and returns the part that is not a memory bound. */
static double estimate(const struct question *question, struct policy_decision *decision)
{
    const struct profile_host *host = &hardware_get()->host;
    const struct site_size *size = question->size;
    struct cost_bounds bounds =
        cost_shared(host, &question->features, question->serial, question->launch->threads,
                    question->launch->inspected && !decision->has_free_check);
    double scale = size->threads.known ? size->threads.scale : size->host.scale;
    decision->modelled_threads_s = cost_longer_s(bounds) * question->share;
    /* That one thread is slower than modelled says nothing of the memory's bandwidth. */
    bounds.issue_s *= scale;
    bounds.memory_s *= size->threads.known ? scale : cost_min(scale, 1);
    decision->times.threads_s = cost_longer_s(bounds) * question->share + host->fork_join_s;
    return bounds.issue_s * question->share;
}

void threads_weigh(struct policy_run *run, struct question *question,
                   struct policy_decision *decision)
{
    const struct site_size *size = question->size;
    if (question->launch->threads < 2)
        return;
    if (run->region->flags & GPULOOP_REGION_BYTEWISE_IO && !ledger.started)
        ledger.locking_s = cost_max(ledger.locking_s,
                                    locking_s_per_byte * (double)question->launch->footprint_bytes);
    decision->has_free_check = is_check_free(run, question);
    double issue_s = estimate(question, decision), threads_s = decision->times.threads_s;
    double margin = size->threads.known && size->host.known ? measured_margin : COST_MARGIN;
    double gain_s = question->host_s - margin * threads_s;
    bool is_promising = COST_MARGIN * (decision->modelled_threads_s * size->host.scale +
                                       hardware_get()->host.fork_join_s) <
                        question->host_s;
    bool is_blind = !size->host.known && !question->can_slice;
    /* One thread's time cannot be sampled, and trying it whole could cost many times the gain. */
    if (is_blind && is_promising && cost_max(question->host_s, threads_s) > SITE_INTERRUPTION_S)
        gain_s = cost_max(gain_s, threads_price_s() - ledger.locking_s);
    if (question->advice != SIDES)
        gain_s = question->advice == SIDE_ORIGINAL ? 0 : cost_max(gain_s, question->host_s / 2);
    question->threads_are_close = SITE_DOUBT * question->host_s > margin * threads_s;
    run->hopeful |= gain_s > 0 || is_promising ||
                    (question->threads_are_close && size->host_samples < SERIAL_SAMPLES);
    question->wants_glimpse = threads_want_glimpse(size, question->host_s);
    /* Time that the correction puts down to fresh memory would be shared too. */
    double fork_join_s = hardware_get()->host.fork_join_s;
    bool pays_alone =
        !size->threads.known && run->glimpsed_s > 0 &&
        run->glimpsed_s * (1 - margin * (threads_s - fork_join_s) / question->host_s) >
            threads_price_s();
    bool is_ordered = run->plan == POLICY_ON_THREADS || pays_alone;
    if (gain_s <= 0 && !is_ordered)
        return;
    if (!is_ordered && may_be_overrated(question, decision)) {
        question->wants_glimpse = true;
        question->rival_s = threads_s;
        return;
    }
    bool may_be_long =
        is_blind && question->known->guessed && gain_s * guess_reach > threads_price_s();
    decision->threads_gain_s = cost_max(0, gain_s);
    question->rival_s = threads_s;
    question->threads_are_next = !is_ordered && !may_be_long && must_time_serial(question);
    bool are_affordable = ledger.started || is_ordered || may_be_long ||
                          ledger.forgone_s + gain_s >= threads_price_s();
    if (threads_are_resting() || question->threads_are_next || !are_affordable ||
        run->plan == POLICY_ON_ONE_THREAD)
        return;
    decision->threads = question->launch->threads;
    question->threads_are_close = false;
    question->host_s = threads_s;
    question->host_issue_s = issue_s;
}

static void settle_account(double gain_s)
{
    ledger.credit_s = cost_min(ledger.credit_s + gain_s, most_credit_s);
    if (ledger.credit_s < 0) {
        ledger.rest_s = -ledger.credit_s * rest_factor;
        ledger.credit_s = 0;
    }
}

void policy_delayed(double lost_s)
{
    pthread_mutex_lock(&policy_lock);
    settle_account(-lost_s);
    pthread_mutex_unlock(&policy_lock);
}

/* The time without what an interruption, or a first touch of memory, could have added. */
static double believed_s(const struct site_nest *known, const struct policy_decision *decision,
                         double share, double host_s)
{
    const struct site_size *size = decision->size;
    double expected_s = decision->times.threads_s * share;
    if (!size->thread_samples && !size->host_samples)
        host_s = site_discount(host_s, expected_s, decision->touch_s * share / decision->threads);
    if (!known->guessed && host_s < SITE_INTERRUPTION_S &&
        (size->threads.known || size->host.known))
        return cost_min(host_s, (size->threads.known ? SITE_MOST_GROWTH : SITE_DOUBT) * expected_s);
    bool is_averaged = size->threads.known && host_s > cost_min(expected_s, short_launch_s);
    return is_averaged ? (host_s + expected_s) / 2 : host_s;
}

static bool is_slice(const struct policy_decision *decision)
{
    return decision->action == POLICY_SLICE || decision->done > 0;
}

/* What differs from a guess is the number of iterations, wherever they run. A short launch's time
 * is partly overhead, and so only an upper bound; but slices differ in their iterations, and if
 * that were held against threads they would be dropped where the work is heaviest. */
static void learn_guess(const struct policy_decision *decision, const struct policy_shared *shared)
{
    struct site_size *size = decision->size;
    double scale = size->threads.scale;
    bool is_dearer =
        shared->host_s - shared->waited_s > SITE_DOUBT * decision->times.original_s + overhead_s;
    if (shared->inspecting_s > 0 && !decision->has_free_check)
        scale *= COST_INSPECTED_PASSES * (1 - shared->inspecting_s / shared->host_s);
    if (shared->host_s >= short_launch_s)
        size->host = site_correction(scale);
    else if (is_slice(decision) || is_dearer || !size->host.known || scale < size->host.scale)
        size->host.scale = site_correction(scale).scale;
}

void threads_learn(struct policy_run *run, const struct policy_decision *decision, double share,
                   const struct policy_shared *shared)
{
    struct site_nest *known = &run->site->nests[decision->nest];
    struct site_size *size = decision->size;
    double modelled_s = decision->modelled_threads_s * share;
    double serial_s = decision->times.original_s * share;
    /* A contest knows better than the model what one thread would have taken. */
    serial_s *= run->one_thread_scale > 0 ? run->one_thread_scale : 1;
    bool is_serial_sure =
        size->host.known && serial_s < (known->guessed ? short_launch_s : SITE_INTERRUPTION_S);
    /* At first a loss may come from fresh memory, which one thread would have had to touch too. */
    bool is_judged =
        size->thread_samples >= FIRST_SAMPLES && run->plan == POLICY_BY_NEST && !known->guessed;
    double most_loss_s = is_judged ? shared->host_s : shared->waited_s;
    if (ledger.started)
        settle_account(cost_max(serial_s - shared->host_s, is_serial_sure ? -most_loss_s : 0));
    else
        ledger.credit_s = first_credit_s;
    if (!ledger.started || shared->was_asleep)
        ledger.warming_s = ledger.started ? cost_max(ledger.warming_s, waking_s) : youth_s;
    ledger.started = true;
    known->tally.free_checks += decision->has_free_check;
    size->shared_in_a_row++;
    size->sleepy_launches = shared->was_asleep ? size->sleepy_launches + 1 : 0;
    size->sleepy_s = shared->was_asleep ? size->sleepy_s + shared->host_s : 0;
    ledger.full_launches = shared->was_asleep ? 0 : ledger.full_launches + shared->have_all_come;
    ledger.warming_s =
        ledger.full_launches < WARMING_LAUNCHES ? ledger.warming_s - shared->host_s : 0;
    bool always_sleep = size->sleepy_launches >= SLEEPY_LAUNCHES &&
                        size->sleepy_s > (shared->is_overdue ? youth_s : waking_s);
    bool is_early = !always_sleep && (ledger.warming_s > 0 ||
                                      (shared->was_asleep && shared->host_s < short_launch_s));
    run->forecast.early_s += is_early ? shared->host_s : 0;
    run->forecast.waited_s += shared->waited_s;
    run->forecast.was_asleep |= shared->was_asleep;
    /* Cold threads can only show that they gain. */
    if (modelled_s <= 0 || (is_early && shared->host_s < short_launch_s &&
                            (shared->was_asleep || 2 * shared->host_s > serial_s)))
        return;

    double once_s = decision->has_free_check ? shared->inspecting_s : 0;
    double host_s = believed_s(known, decision, share, shared->host_s - once_s);
    size->threads = site_correction(
        cost_max(host_s - hardware_get()->host.fork_join_s, host_s / 4) / modelled_s);
    size->thread_samples++;
    if (known->guessed)
        learn_guess(decision, shared);
    site_observe(run->site, cost_max(0, shared->host_s - serial_s));
}

static void forgo(struct site_size *size, double gain_s, double host_s)
{
    ledger.forgone_s += gain_s;
    ledger.rest_s = cost_max(0, ledger.rest_s - host_s);
    ledger.counted_until_s += threads_are_resting() ? host_s : 0;
    size->shared_in_a_row = 0;
}

void threads_forgo(struct policy_run *run, const struct policy_decision *decision, double share,
                   double host_s)
{
    struct site_size *size = decision->size;
    double expected_s = decision->modelled_host_s * size->host.scale * share;
    if (decision->modelled_threads_s <= 0)
        return;
    /* Time that the correction puts down to fresh memory would have been shared too. */
    double real = cost_max(1, host_s / (decision->times.original_s * share));
    forgo(size, decision->threads_gain_s * share * real * (1 + run->unseen),
          host_s > 0 ? host_s : expected_s);
    double change = expected_s / (decision->times.original_s * share);
    if (run->site->nests[decision->nest].guessed && host_s > 0 &&
        (host_s > short_launch_s || is_slice(decision) || change < 1))
        size->threads.scale *= change;
    if (size->threads.scale > size->host.scale)
        size->threads.scale += (size->host.scale - size->threads.scale) * forgiveness * share *
                               (1 - (double)decision->done / (double)decision->trips);
}

void threads_passed(struct site_size *size, uint32_t count, const struct nest_tally *tally)
{
    if (!tally->was_shared) {
        forgo(size, count * tally->threads_gain_s, count * tally->host_s);
        return;
    }
    settle_account(count * tally->threads_gain_s);
    size->shared_in_a_row += count;
}
