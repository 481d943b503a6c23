#include "runtime/policy/contest.h"

#include "cost-model/model.h"
#include "runtime/policy/purse.h"
#include "runtime/policy/site.h"

#include <stdlib.h>

enum {
    /* A plan has between these many entries to warm up in, as the leader or as a rival. */
    LEAST_TRIES = 2,
    MOST_TRIES = 6,
    /* Threads that are still not warm after this many entries will never be. */
    MOST_EARLY_ENTRIES = 64,
    /* A brief region that goes back under the threshold is not seen again, so a rival that has lost
     * only once is awaited for this many entries. */
    SECOND_CHANCE_ENTRIES = 256,
    IDLE_ENTRIES = 1000,
    /* After the data have changed, predictions alone decide for this many entries. */
    CALM_ENTRIES = 128,
    MOST_DOUBLINGS = 10
};

static const double size_spread = 1.4;

/* Moving data between cores and starting threads cost the rest of the program something too. */
static const double handicaps[POLICY_PLANS] = {[POLICY_BY_NEST] = 1.03,
                                               [POLICY_ON_ONE_THREAD] = 1,
                                               [POLICY_ON_THREADS] = 1.03,
                                               [POLICY_ON_DEVICE] = 1.05};

/* For a new size, the device's first entries allocate and pin buffers. Each plan's first few may
 * take this much longer than later ones. */
static const struct {
    uint32_t entries;
    double extra_s;
} warming[POLICY_PLANS] = {[POLICY_BY_NEST] = {4, 1e-3},
                           [POLICY_ON_ONE_THREAD] = {2, 0},
                           [POLICY_ON_THREADS] = {3, 50e-6},
                           [POLICY_ON_DEVICE] = {4, 2e-3}};

/* Noise does not explain more than this. */
static const double hopeless_ratio = 1.5, warming_ratio = 1.2, fickle_ratio = 2.5;

/* A loser rests for this many times its loss, and for this many entries at least. It is woken
 * sooner once the leader has become slower than it was. */
static const double rest_factor = 64, rest_entries = 32, impatience = 8;

static const double brief_s = 1e-3;

/* Threads that were woken for one entry leave its data in their caches, which costs the next loop
 * about this share of the entry's time. */
static const double aftermath_share = 0.5;

/* A twin may be slower than the original by this share. */
static const double twin_risk = 0.01;

static bool is_near(double amount, double other)
{
    return amount <= size_spread * other && other <= size_spread * amount;
}

struct contest *contest_find(struct contests *all, double work, double launches, uint64_t serial)
{
    struct contest *idlest = NULL;
    for (uint32_t k = 0; k < all->count; k++) {
        struct contest *contest = all->items[k];
        if (is_near(contest->work, work) && is_near(contest->launches, launches)) {
            contest->last_serial = serial;
            return contest;
        }
        idlest = !idlest || contest->last_serial < idlest->last_serial ? contest : idlest;
    }
    if (all->count < SITE_CONTESTS) {
        idlest = all->items[all->count] = malloc(sizeof *idlest);
        all->count += idlest != NULL;
    } else if (idlest && serial - idlest->last_serial < IDLE_ENTRIES) {
        return NULL;
    }
    if (idlest)
        *idlest = (struct contest){.work = work, .launches = launches, .last_serial = serial};
    return idlest;
}

double contest_time_s(const struct contest *contest, enum policy_plan plan)
{
    return contest->standings[plan].s_per_work * contest->launched_work;
}

/* ---- Results. ---- */

static void spend(struct contest *contest, double lost_s)
{
    contest->spent_s += lost_s;
    purse_spend(lost_s);
}

/* While a plan warms up, its best counts. From then on its mean does, within reason. Two
 * results that are both far out are no interruption. */
static void add_sample(struct standing_plan *standing, double s_per_work)
{
    double known = standing->s_per_work, lately = cost_min(s_per_work, standing->last_s_per_work);
    standing->last_s_per_work = s_per_work;
    if (!standing->samples++)
        standing->s_per_work = s_per_work;
    else if (lately > 2 * known)
        standing->s_per_work = lately;
    else if (standing->samples <= MOST_TRIES)
        standing->s_per_work = cost_min(known, s_per_work);
    else
        standing->s_per_work += (cost_min(s_per_work, 2 * known) - known) / 4;
    if (standing->samples <= MOST_TRIES)
        standing->first_s_per_work = standing->s_per_work;
}

static void send_to_rest(struct contest *contest, enum policy_plan plan, double lost_s)
{
    struct standing_plan *standing = &contest->standings[plan];
    double leader_s = contest_time_s(contest, contest->doing);
    standing->rest_s =
        cost_max(rest_factor * lost_s, rest_entries * leader_s) * (double)(1U << standing->defeats);
    standing->defeats += standing->defeats < MOST_DOUBLINGS;
}

static bool is_early(struct contest *contest, const struct contest_result *result)
{
    return result->is_early && contest->early_entries++ < MOST_EARLY_ENTRIES;
}

static void note_leader(struct contest *contest, const struct contest_result *result)
{
    double before_s = contest_time_s(contest, result->ran);
    double spent_s = result->elapsed_s > 0 ? result->elapsed_s : result->original_s;
    double one_s = contest_time_s(contest, POLICY_ON_ONE_THREAD);
    double all_s = spent_s * (1 + result->unseen);
    if (result->ran != POLICY_ON_ONE_THREAD)
        purse_note_gain((one_s > 0 ? one_s : result->original_s) - spent_s, spent_s);
    if (result->ran != POLICY_ON_ONE_THREAD && one_s > 0 && !result->is_void)
        spend(contest, cost_max(0, spent_s - one_s));
    if (result->is_void || is_early(contest, result))
        return;
    if (result->ran != contest->doing && contest->standings[result->ran].samples < LEAST_TRIES) {
        contest->entries = 0;
        contest->is_steady = false;
    }
    if (result->elapsed_s > 0)
        add_sample(&contest->standings[result->ran], result->elapsed_s / result->work);
    contest->doing = result->ran;
    contest->entries += contest->entries < MOST_TRIES;
    contest->is_steady |= contest->entries >= MOST_TRIES || result->elapsed_s == 0 ||
                          (contest->entries >= warming[result->ran].entries && before_s > 0 &&
                           before_s < warming_ratio * spent_s);
    for (enum policy_plan plan = 0; plan < POLICY_PLANS; plan++) {
        double own_s = warming_ratio * contest_time_s(contest, plan);
        bool was_faster = own_s > 0 && own_s < contest_time_s(contest, contest->doing);
        contest->standings[plan].rest_s -= was_faster ? impatience * all_s : all_s;
    }
}

static void take_lead(struct contest *contest, enum policy_plan ran)
{
    enum policy_plan deposed = contest->doing;
    double gain_s = contest_time_s(contest, deposed) - contest_time_s(contest, ran);
    contest->leader = contest->challenger;
    contest->doing = ran;
    contest->entries = contest->tries;
    contest->is_steady = contest->tries >= warming[ran].entries;
    send_to_rest(contest, deposed, gain_s);
}

/* What has won stays, even if predictions waver. */
static void keep_lead(struct contest *contest)
{
    contest->leader = contest->doing;
    send_to_rest(contest, contest->challenger, contest->lost_s);
}

static bool may_improve(const struct contest *contest, const struct contest_result *result)
{
    double own_s = contest_time_s(contest, result->ran),
           leader_s = contest_time_s(contest, contest->doing);
    if (contest->tries < warming[result->ran].entries)
        return own_s - warming[result->ran].extra_s < hopeless_ratio * leader_s;
    return contest->tries < MOST_TRIES && own_s - result->passing_s < warming_ratio * leader_s;
}

/* Whether one try is enough: no interruption explains it, or the model had said as much. */
static bool is_rout(const struct contest_result *result, double leader_s)
{
    if (result->plan == POLICY_ON_DEVICE || leader_s <= 0)
        return false;
    bool was_foreseen = result->plan == POLICY_ON_ONE_THREAD && leader_s > brief_s &&
                        result->original_s > warming_ratio * leader_s;
    return result->elapsed_s > hopeless_ratio * leader_s + (was_foreseen ? 0 : SITE_INTERRUPTION_S);
}

static void note_challenger(struct contest *contest, const struct contest_result *result)
{
    struct standing_plan *standing = &contest->standings[result->ran];
    double leader_s = contest_time_s(contest, contest->doing);
    bool is_timed = !result->is_void && result->elapsed_s > 0;
    bool is_new = result->ran != contest->doing;
    /* Timing the original's twin tells what the leader takes, and may cost a little. */
    contest->last_loss_s =
        leader_s > 0 ? cost_max(0, result->elapsed_s - leader_s) : twin_risk * result->elapsed_s;
    contest->lost_s += contest->last_loss_s;
    spend(contest, contest->last_loss_s);
    if (is_early(contest, result))
        return;
    if (is_timed && is_new && !contest->tries)
        standing->samples = 0;
    if (is_timed)
        add_sample(standing, result->elapsed_s / result->work);
    contest->tries = is_timed && is_rout(result, leader_s) ? MOST_TRIES : contest->tries + 1;
    if (contest->tries < LEAST_TRIES)
        return;

    double own_s = contest_time_s(contest, result->ran);
    bool is_better =
        is_new && handicaps[result->ran] * own_s < handicaps[contest->doing] * leader_s;
    if (is_timed && is_better)
        take_lead(contest, result->ran);
    else if (is_new && may_improve(contest, result))
        return;
    else if (contest->challenger != contest->doing)
        keep_lead(contest);
    contest->is_challenged = false;
}

/* Whether other data have changed the work. Threads may be slower than one, but not by much. */
static bool has_changed(const struct contest *contest, const struct contest_result *result)
{
    const struct standing_plan *own = &contest->standings[result->ran];
    double known_s = own->first_s_per_work * result->work,
           one_s = contest->standings[POLICY_ON_ONE_THREAD].first_s_per_work * result->work;
    if (!result->is_guessed || result->is_void || result->elapsed_s <= 0)
        return false;
    if (result->ran == POLICY_ON_THREADS && one_s > 0 &&
        result->busy_s > fickle_ratio * one_s + warming[POLICY_ON_THREADS].extra_s)
        return true;
    return result->ran == contest->doing && contest->is_steady && !result->is_early &&
           known_s > 0 &&
           (result->busy_s > fickle_ratio * known_s || fickle_ratio * result->elapsed_s < known_s);
}

/* What seemed to be lost was probably the data's doing. */
static void call_off(struct contest *contest)
{
    purse_spend(-contest->spent_s);
    *contest = (struct contest){.work = contest->work,
                                .launches = contest->launches,
                                .last_serial = contest->last_serial,
                                .calm_entries_due = CALM_ENTRIES};
}

void contest_note(struct contest *contest, const struct contest_result *result)
{
    if (has_changed(contest, result))
        call_off(contest);
    contest->launched_work = result->work;
    contest->original_s = result->original_s;
    if (result->is_early && result->was_asleep)
        spend(contest, aftermath_share * result->elapsed_s);
    contest->calm_entries_due -= contest->calm_entries_due > 0;
    /* Another thread's entry may have begun before the last change of plan. */
    if (contest->is_challenged && result->plan == contest->challenger)
        note_challenger(contest, result);
    else if (result->plan == contest->leader)
        note_leader(contest, result);
}

/* ---- The next entry. ---- */

static bool could_win(struct contest *contest, enum policy_plan plan, struct prospect prospect)
{
    const struct standing_plan *standing = &contest->standings[plan];
    double own_s = contest_time_s(contest, plan),
           leader_s = contest_time_s(contest, contest->doing);
    if (plan == contest->leader || plan == contest->doing || prospect.access == ACCESS_NEVER ||
        handicaps[plan] * prospect.least_s >= leader_s)
        return false;
    /* The policy may have tried it already. */
    if (!standing->defeats && standing->samples >= warming[plan].entries &&
        own_s > hopeless_ratio * leader_s)
        send_to_rest(contest, plan, own_s - leader_s);
    return true;
}

static void challenge(struct contest *contest, enum policy_plan plan)
{
    contest->is_challenged = contest->is_open = true;
    contest->next = contest->challenger = plan;
    contest->tries = contest->early_entries = 0;
    contest->lost_s = 0;
}

static void pick_rival(struct contest *contest, const struct prospect prospects[POLICY_PLANS])
{
    double leader_s = contest_time_s(contest, contest->doing),
           best_s = leader_s + cost_max(0, purse_s());
    enum policy_plan best = POLICY_PLANS;
    for (enum policy_plan plan = 0; plan < POLICY_PLANS; plan++) {
        const struct standing_plan *standing = &contest->standings[plan];
        if (!could_win(contest, plan, prospects[plan]))
            continue;
        contest->has_rivals = true;
        if (standing->rest_s > 0) {
            contest->is_open |= standing->defeats == 1 && purse_s() > 0 &&
                                standing->rest_s < SECOND_CHANCE_ENTRIES * leader_s;
            continue;
        }
        double known_s = contest_time_s(contest, plan);
        double feared_s = known_s > 0 ? known_s : prospects[plan].most_s;
        bool is_affordable = feared_s <= leader_s + cost_max(0, purse_s());
        contest->prepares |= prospects[plan].access == ACCESS_UNREADY && is_affordable;
        contest->is_open |= contest->prepares;
        if (prospects[plan].access == ACCESS_NOW && feared_s <= best_s) {
            best = plan;
            best_s = feared_s;
        }
    }
    if (best != POLICY_PLANS)
        challenge(contest, best);
}

void contest_choose(struct contest *contest, const struct prospect prospects[POLICY_PLANS])
{
    double leader_s = contest_time_s(contest, contest->doing);
    const struct prospect *one = &prospects[POLICY_ON_ONE_THREAD];
    contest->next = contest->leader;
    contest->prepares = contest->is_open = contest->has_rivals = false;
    if (contest->is_challenged) {
        bool is_affordable = contest->last_loss_s <= cost_max(0, purse_s());
        contest->next = is_affordable ? contest->challenger : contest->leader;
        contest->is_open = is_affordable;
        contest->has_rivals = true;
    } else if (contest->calm_entries_due) {
        return;
    } else if (!contest->is_steady) {
        contest->is_open = contest->entries > 0 || contest->early_entries > 0;
    } else if (leader_s > 0) {
        pick_rival(contest, prospects);
    } else if (twin_risk * one->most_s <= purse_s()) {
        challenge(contest, POLICY_ON_ONE_THREAD);
    } else {
        contest->has_rivals = true;
    }
    /* The model would go on making tries of its own. */
    double one_s = contest_time_s(contest, POLICY_ON_ONE_THREAD);
    double threads_s = contest_time_s(contest, POLICY_ON_THREADS);
    if (contest->next == POLICY_BY_NEST && purse_s() < 0 && one_s > 0 && one_s < brief_s &&
        threads_s > 0 && warming_ratio * leader_s > one_s && hopeless_ratio * threads_s > one_s)
        contest->next = POLICY_ON_ONE_THREAD;
}
