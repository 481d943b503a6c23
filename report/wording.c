#include "report/wording.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Each unit is 1000 times the one before. */
static struct phrase scaled(double amount, const char *const units[4])
{
    struct phrase phrase = {"-"};
    int unit = 0;
    for (; unit < 3 && fabs(amount) >= 999.5; unit++)
        amount /= 1000;
    int decimals = unit == 0 ? 0 : (fabs(amount) < 9.995) + (fabs(amount) < 99.95);
    if (amount != 0)
        (void)snprintf(phrase.text, sizeof phrase.text, "%.*f %s", decimals, amount, units[unit]);
    return phrase;
}

struct phrase wording_seconds(double seconds)
{
    return scaled(seconds * 1e9, (const char *const[]){"ns", "us", "ms", "s"});
}

struct phrase wording_bytes(double bytes)
{
    return bytes > 0 ? scaled(bytes, (const char *const[]){"B", "kB", "MB", "GB"})
                     : (struct phrase){"0 B"};
}

struct phrase wording_time(struct spending spending)
{
    struct phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%s%.30s",
                   spending.estimated_s > spending.time_s / 2 ? "~" : "",
                   wording_seconds(spending.time_s).text);
    return phrase;
}

struct phrase wording_side(const struct outcome *outcome)
{
    struct phrase phrase;
    if (outcome->threads > 0)
        (void)snprintf(phrase.text, sizeof phrase.text, "original on %.0f threads",
                       outcome->threads);
    else
        (void)snprintf(phrase.text, sizeof phrase.text, "%s",
                       outcome->on_device ? "device" : "original");
    return phrase;
}

static const char *meaning_of(const char *reason)
{
    static const struct {
        const char *reason, *advice;
    } known[] = {
        {"small", "too little work in each call to pay for a launch"},
        {"slower", "the device was predicted to lose; GPULOOP_MODE=device shows its real time"},
        {"starting", "the device would win once started and built for, which had not yet paid or "
                     "finished"},
        {"probing", "the cost depends on the data, so the host ran first to find it out"},
        {"no-device", "no OpenCL device could be used; gpuloop-calibrate --check says why"},
        {"overlap", "an array that the loop writes overlaps another; give it memory of its own"},
        {"fault", "a kernel met something that would trap or set errno, so the host did the work"},
        {"conflict", "iterations turned out to depend on one another, so the host did the work"},
    };
    for (size_t k = 0; k < sizeof known / sizeof *known; k++)
        if (strcmp(known[k].reason, reason) == 0)
            return known[k].advice;
    return NULL;
}

const char *wording_why(const struct outcome *outcome)
{
    return *outcome->detail ? outcome->detail : meaning_of(outcome->reason);
}

double wording_share(const struct summary *summary, const struct loop *loop)
{
    return loop->timed_s < summary->run_s ? 100 * loop->timed_s / summary->run_s : 100;
}
