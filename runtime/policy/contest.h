/* Lets the clock overrule the model, for a region that is entered again and again.
 *
 * Entries of about one size have a leader: at first, to decide nest by nest. A rival plan that
 * might be faster is given a few entries, if what it might lose can be paid for, and takes the lead
 * if it is. This is only the state of that contest: it predicts nothing. All of it needs
 * policy_lock. */
#ifndef GPULOOP_POLICY_CONTEST_H
#define GPULOOP_POLICY_CONTEST_H

#include "runtime/policy/policy.h"

struct standing_plan {
    double s_per_work; /* 0 until it has been timed */
    double last_s_per_work;
    double first_s_per_work; /* once it was warm */
    double rest_s;           /* of the leader's time, before it may challenge */
    uint32_t samples, defeats;
};

/* Zeroed memory has seen nothing. */
struct contest {
    double work, launches; /* what its entries announce, roughly */
    uint64_t last_serial;
    double launched_work, original_s; /* of the last of them; the latter as predicted */
    struct standing_plan standings[POLICY_PLANS];
    enum policy_plan leader, next;
    enum policy_plan doing; /* what the leader's last entry amounted to */
    uint32_t entries, early_entries;
    uint32_t calm_entries_due; /* before any challenge */
    double spent_s;            /* from the purse */
    bool is_steady;            /* the leader has stopped getting faster */
    bool prepares;             /* the next entry is to get the device ready for every nest */
    bool is_open;              /* there is more to learn from the next entries */
    bool has_rivals;           /* and perhaps from later ones */

    /* The challenge in hand. */
    bool is_challenged;
    enum policy_plan challenger;
    uint32_t tries;
    double lost_s, last_loss_s;
};

enum { SITE_CONTESTS = 24 };

/* Each is allocated when it is first needed, and never freed. */
struct contests {
    struct contest *items[SITE_CONTESTS];
    uint32_t count;
};

/* The one for entries of this size. A new one replaces that which has been idle for longest; null
 * if all are in use. */
struct contest *contest_find(struct contests *all, double work, double launches, uint64_t serial);

struct contest_result {
    enum policy_plan plan; /* that the entry was given */
    enum policy_plan ran;  /* that it amounted to */
    double work;           /* of the launches that it made */
    double elapsed_s;      /* 0 if the original ran, which cannot be timed */
    double busy_s;         /* the part of that which was no wait for other threads */
    double original_s;     /* predicted */
    double passing_s;      /* a part of the time that later entries might be spared */
    uint32_t unseen;       /* entries like it that have run the original since the last */
    bool was_asleep;       /* its threads had to be started or woken, */
    bool is_early;         /* and were not all at work for much of it */
    bool is_guessed;       /* its work is */
    bool is_void;          /* it waited, changed sides half-way, or could not follow its plan */
};

void contest_note(struct contest *contest, const struct contest_result *result);

/* What an entry like the last takes on this plan; 0 if that is not known. */
double contest_time_s(const struct contest *contest, enum policy_plan plan);

enum access {
    ACCESS_NEVER,
    ACCESS_LATER,   /* once the region has run for long enough to pay for a start */
    ACCESS_UNREADY, /* it has, but that is still to be made */
    ACCESS_NOW
};

/* What might be expected of a plan. */
struct prospect {
    enum access access;
    double least_s, most_s;
};

/* Sets `next`, and the flags that go with it. */
void contest_choose(struct contest *contest, const struct prospect prospects[POLICY_PLANS]);

#endif
