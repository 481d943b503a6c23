#include "runtime/trial.h"

enum {
    /* The entries that are not judged, in which inputs come to stay and kernels are tuned. */
    SETTLING_ENTRIES = 6,
    /* Waiting takes this many, so that those can add only a fraction. */
    PATIENT_ENTRIES = 4 * SETTLING_ENTRIES,
    /* The lead that may be lost again, in usual entries, at first and at most. */
    FIRST_LEAD_ENTRIES = 2,
    MOST_LEAD_ENTRIES = 8,
    MOST_FAILURES = 8
};

/* About what starting a GPU takes. */
static const double patience_s = 0.4;

/* Predictions for brief kernels are out by up to this factor, and this is the least gain worth
 * having. */
static const double doubt = 3, margin = 1.1;

static void begin_stage(struct trial *trial, enum trial_stage stage)
{
    trial->entries = 0;
    trial->spent_s = trial->kernels_s = trial->work = 0;
    trial->stage = stage;
}

static void give_up(struct trial *trial)
{
    trial->failures += trial->failures < MOST_FAILURES;
    begin_stage(trial, TRIAL_WAITING);
}

static void note_waiting(struct trial *trial, const struct trial_entry *entry)
{
    uint32_t backoff = UINT32_C(1) << 3 * trial->failures;
    if (entry->host_s < entry->elapsed_s / 4) {
        begin_stage(trial, TRIAL_WAITING);
        return;
    }
    trial->entries++;
    trial->spent_s += entry->elapsed_s;
    trial->kernels_s += entry->kernels_s;
    trial->work += (double)entry->work;
    if (trial->entries / backoff < PATIENT_ENTRIES || trial->spent_s < patience_s * backoff)
        return;
    trial->usual_s = trial->spent_s / trial->work;
    bool is_promising = !entry->is_hopeless && trial->kernels_s < doubt * trial->spent_s;
    begin_stage(trial, is_promising ? TRIAL_PREPARING : TRIAL_WAITING);
}

static void note_running(struct trial *trial, const struct trial_entry *entry)
{
    double usual_s = trial->usual_s * (double)entry->work;
    if (trial->entries < SETTLING_ENTRIES) {
        trial->entries++;
        trial->lead_s = FIRST_LEAD_ENTRIES * usual_s;
        return;
    }
    /* One interruption must not end it. */
    double gain_s = usual_s - margin * entry->elapsed_s;
    trial->lead_s += gain_s < -usual_s ? -usual_s : gain_s;
    if (trial->lead_s > MOST_LEAD_ENTRIES * usual_s)
        trial->lead_s = MOST_LEAD_ENTRIES * usual_s;
    if (trial->lead_s <= 0)
        give_up(trial);
}

void trial_note(struct trial *trial, const struct trial_entry *entry)
{
    if (atomic_flag_test_and_set(&trial->is_busy))
        return;
    if (entry->stage == trial->stage && entry->work > 0) {
        if (entry->stage == TRIAL_WAITING)
            note_waiting(trial, entry);
        else if (entry->is_hopeless)
            give_up(trial);
        else if (entry->stage == TRIAL_RUNNING)
            note_running(trial, entry);
        else if (!entry->was_unready)
            begin_stage(trial, TRIAL_RUNNING);
    }
    atomic_flag_clear(&trial->is_busy);
}
