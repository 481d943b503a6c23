/* What the process can spend on finding out where its loops belong: on entries that come into the
 * runtime only to run on one thread, and on plans that turn out slower. It needs policy_lock. */
#ifndef GPULOOP_POLICY_PURSE_H
#define GPULOOP_POLICY_PURSE_H

/* Of the time that passes, this share goes into it. */
#define PURSE_TIME_SHARE 0.01

/* Negative in debt. */
double purse_s(void);

void purse_note_time(double now_s);
/* An entry took `spent_s`, which is `gain_s` less than one thread would have. */
void purse_note_gain(double gain_s, double spent_s);
void purse_spend(double lost_s);

#endif
