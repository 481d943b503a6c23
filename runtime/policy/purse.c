#include "runtime/policy/purse.h"

#include "cost-model/model.h"

/* A gain pays in this share of itself, but only a little of a long entry's time: the program should
 * not merely beat the plain build. */
static const double gain_share = 1.0 / 8, spent_share = 0.01, brief_s = 5e-3;

static double balance_s = 0.5e-3, last_s;

double purse_s(void)
{
    return balance_s;
}

void purse_note_time(double now_s)
{
    if (last_s > 0 && now_s > last_s)
        balance_s += PURSE_TIME_SHARE * (now_s - last_s);
    last_s = cost_max(last_s, now_s);
}

void purse_note_gain(double gain_s, double spent_s)
{
    balance_s += cost_min(gain_share * cost_max(0, gain_s),
                          cost_min(spent_s, brief_s) + spent_share * spent_s);
}

void purse_spend(double lost_s)
{
    balance_s -= lost_s;
}
