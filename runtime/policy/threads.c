#include "runtime/policy/threads.h"

/* Threads must be predicted to win by the site's margin, or by this once both ways were timed. */
static const double measured_margin = 1.1;

/* Starting them takes the program about 0.1 ms, and makes its C library take locks for good. */
static const double worth_starting_s = 1e-3;

/* A guessed trip count may be this much too low, and a nest that cannot be sliced would not show
 * that before its end. */
static const double guess_reach = 16;

/* Below this, the fixed costs and the caches' contents matter as much as the work does. Timing such
 * a launch on one thread costs little, so it is done first, and again now and then. */
static const double short_launch_s = 1e-3;
enum { SERIAL_SAMPLES = 2, RETIME_LAUNCHES = 1024 };

/* What threads took at one size says little about sizes this many times larger or smaller. */
static const double size_reach = 8;

/* This many launches in a row must find the threads asleep before that counts as their cost. */
enum { SLEEPY_LAUNCHES = 3 };

/* Each launch on one thread takes threads this share of the way back to the model's time. */
static const double forgiveness = 1.0 / 64;

/* On a busy machine a thread may lose its core in the middle of a task. Recent gains, up to
 * `most_credit_s`, pay for such waits; beyond them the threads rest for `rest_factor` times as
 * long.
 */
static const double most_credit_s = 20e-3, rest_factor = 64;

static struct {
    double forgone_s, credit_s, rest_s;
    bool started;
} ledger;

static bool has_measured(const struct site_nest *known, double work)
{
    return known->threads.known && work < known->threads_work * size_reach &&
           work * size_reach > known->threads_work;
}

static bool must_time_serial(const struct question *question)
{
    const struct site_nest *known = question->known;
    return question->host_s < short_launch_s && question->launch->done == 0 &&
           (known->host_samples + known->host.known <= SERIAL_SAMPLES ||
            known->shared_in_a_row >= RETIME_LAUNCHES);
}

void threads_weigh(struct policy_run *run, struct question *question,
                   struct policy_decision *decision)
{
    const struct profile_host *host = &hardware_get()->host;
    const struct site_nest *known = question->known;
    unsigned threads = question->launch->threads;
    if (threads < 2)
        return;
    bool measured = has_measured(known, decision->work);
    struct cost_bounds bounds = cost_shared(host, &question->features, threads);
    double scale = measured ? known->threads.scale : known->host.scale;
    decision->modelled_threads_s = cost_longer_s(bounds) * question->share;
    decision->times.threads_s = decision->modelled_threads_s * scale + host->fork_join_s;

    double margin = measured && known->host.known ? measured_margin : SITE_MARGIN;
    double gain_s = question->host_s - margin * decision->times.threads_s;
    bool is_blind = !known->host.known && !question->can_slice;
    /* One thread's time cannot be sampled, and trying it whole could cost many times the gain. */
    if (is_blind && question->host_s > SITE_INTERRUPTION_S &&
        decision->modelled_threads_s * SITE_MARGIN < question->host_s)
        gain_s = cost_max(gain_s, worth_starting_s);
    question->threads_are_close = 2 * question->host_s > margin * decision->times.threads_s;
    run->hopeful |=
        gain_s > 0 || (question->threads_are_close && known->host_samples < SERIAL_SAMPLES);
    if (gain_s <= 0)
        return;
    bool may_be_long = is_blind && known->guessed && gain_s * guess_reach > worth_starting_s;
    decision->threads_gain_s = gain_s;
    if (ledger.rest_s > 0 || (!may_be_long && must_time_serial(question)) ||
        !(ledger.started || may_be_long || ledger.forgone_s + gain_s >= worth_starting_s))
        return;
    decision->threads = threads;
    question->threads_are_close = false;
    question->host_s = decision->times.threads_s;
    question->host_issue_s = bounds.issue_s * question->share * scale;
}

static void settle_account(double serial_s, const struct policy_shared *shared)
{
    double gain_s = cost_max(serial_s - shared->host_s, -shared->waited_s);
    ledger.credit_s = cost_min(ledger.credit_s + gain_s, most_credit_s);
    if (ledger.credit_s < 0) {
        ledger.rest_s = -ledger.credit_s * rest_factor;
        ledger.credit_s = 0;
    }
}

void threads_learn(struct policy_run *run, const struct policy_decision *decision, double share,
                   const struct policy_shared *shared)
{
    struct site_nest *known = &run->site->nests[decision->nest];
    double modelled_s = decision->modelled_threads_s * share;
    double work_s = cost_max(shared->host_s - hardware_get()->host.fork_join_s, shared->host_s / 4);
    bool is_short = shared->host_s < short_launch_s, measured = has_measured(known, decision->work);
    double serial_s = decision->modelled_host_s * known->host.scale * share;
    if (ledger.started && serial_s < SITE_INTERRUPTION_S && known->host.known &&
        !(known->guessed && serial_s > short_launch_s))
        settle_account(serial_s, shared);
    ledger.started = true;
    known->shared_in_a_row++;
    known->sleepy_launches = shared->was_asleep ? known->sleepy_launches + 1 : 0;
    if (modelled_s <= 0 ||
        (is_short && shared->was_asleep && known->sleepy_launches < SLEEPY_LAUNCHES))
        return;

    double before = measured ? known->threads.scale : known->host.scale;
    if (!known->thread_samples && !known->host_samples)
        work_s = site_discount(work_s, modelled_s * before,
                               decision->touch_s * share / decision->threads);
    double scale = work_s / modelled_s;
    /* An interruption only ever adds time, and can add far more than a short launch takes. */
    if (!known->guessed && shared->host_s < SITE_INTERRUPTION_S && (measured || known->host.known))
        scale = cost_min(scale, (measured ? SITE_MOST_GROWTH : 2) * before);
    else if (measured)
        scale = (scale + before) / 2;
    known->threads = site_correction(scale);
    known->threads_work = decision->work;
    known->thread_samples++;
    /* What differs from the guess is the number of iterations, wherever they run. */
    if (known->guessed && (!is_short || !known->host.known))
        known->host = known->threads;
    site_observe(run->site, cost_max(0, shared->host_s - modelled_s));
}

void threads_forgo(struct policy_run *run, const struct policy_decision *decision, double share,
                   double host_s)
{
    struct site_nest *known = &run->site->nests[decision->nest];
    double expected_s = decision->modelled_host_s * known->host.scale * share;
    double stands_for = 1 + decision->passes;
    if (decision->modelled_threads_s <= 0)
        return;
    ledger.forgone_s += decision->threads_gain_s * share;
    ledger.rest_s = cost_max(0, ledger.rest_s - (host_s > 0 ? host_s : expected_s) * stands_for);
    known->shared_in_a_row = 0;
    if (known->guessed && host_s > short_launch_s)
        known->threads.known = false;
    else if (known->threads.scale > known->host.scale)
        known->threads.scale += (known->host.scale - known->threads.scale) * forgiveness;
}
