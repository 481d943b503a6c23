#include "report/summary.h"

#include "report/wording.h"

#include <math.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Room for about 100,000 loops. */
static const size_t budget_bytes = (size_t)64 << 20;

static const double least_advised_share = 0.01;

/* Far more than any loop has; it keeps the search for one short. */
enum { MAX_OUTCOMES = 1000 };

static bool afford(struct summary *summary, size_t size_bytes)
{
    if (summary->used_bytes + size_bytes > budget_bytes)
        return false;
    summary->used_bytes += size_bytes;
    return true;
}

static int compare_places(const void *left, const void *right)
{
    const struct loop *a = left;
    const struct loop *b = right;
    int order = strcmp(a->file, b->file);
    if (order == 0)
        order = (a->line > b->line) - (a->line < b->line);
    return order ? order : strcmp(a->function, b->function);
}

static void outcome_free(struct outcome *outcome)
{
    free(outcome->reason);
    free(outcome->device);
    free(outcome->detail);
    free(outcome);
}

static void loop_free(void *node)
{
    struct loop *loop = node;
    for (struct outcome *next; loop->outcomes; loop->outcomes = next) {
        next = loop->outcomes->next;
        outcome_free(loop->outcomes);
    }
    for (struct size_class *next; loop->sizes; loop->sizes = next) {
        next = loop->sizes->next;
        free(loop->sizes);
    }
    free(loop->remarks);
    free(loop->source);
    free(loop->advice);
    free(loop->file);
    free(loop->function);
    free(loop);
}

static bool make_room(struct summary *summary)
{
    if (summary->loop_count < summary->loop_room)
        return true;
    size_t room = 2 * summary->loop_room + 16;
    struct loop **loops = realloc(summary->loops, room * sizeof(struct loop *));
    if (!loops)
        return false;
    summary->loops = loops;
    summary->loop_room = room;
    return true;
}

static struct loop *loop_for(struct summary *summary, const struct record *record)
{
    struct loop key = {
        .file = (char *)record->file, .function = (char *)record->function, .line = record->line};
    struct loop **found = tfind(&key, &summary->index, compare_places);
    if (found)
        return *found;
    if (!afford(summary, sizeof key + strlen(key.file) + strlen(key.function)) ||
        !make_room(summary))
        return NULL;
    struct loop *loop = malloc(sizeof *loop);
    if (!loop)
        return NULL;
    *loop =
        (struct loop){.file = strdup(key.file), .function = strdup(key.function), .line = key.line};
    if (!loop->file || !loop->function || !tsearch(loop, &summary->index, compare_places)) {
        loop_free(loop);
        return NULL;
    }
    summary->loops[summary->loop_count++] = loop;
    return loop;
}

static struct outcome *outcome_for(struct summary *summary, struct loop *loop,
                                   const struct record *record)
{
    /* An original's record names a device only once one has started, which is no difference. */
    const char *device = record->on_device ? record->device : "";
    double threads = record->on_device ? 0 : record->threads;
    struct outcome **link = &loop->outcomes;
    size_t count = 0;
    for (; *link; link = &(*link)->next, count++)
        if ((*link)->on_device == record->on_device && (*link)->threads == threads &&
            strcmp((*link)->reason, record->reason) == 0 && strcmp((*link)->device, device) == 0)
            return *link;

    size_t text_bytes = strlen(record->reason) + strlen(device) + strlen(record->detail);
    if (count == MAX_OUTCOMES || !afford(summary, sizeof **link + text_bytes))
        return NULL;
    struct outcome *outcome = malloc(sizeof *outcome);
    if (!outcome)
        return NULL;
    *outcome = (struct outcome){.reason = strdup(record->reason),
                                .device = strdup(device),
                                .detail = strdup(record->detail),
                                .threads = threads,
                                .on_device = record->on_device};
    if (outcome->reason && outcome->device && outcome->detail)
        return *link = outcome;
    outcome_free(outcome);
    return NULL;
}

static void add_size(struct summary *summary, struct loop *loop, const struct record *record)
{
    const double *totals = record->totals;
    if (totals[TOTAL_CALLS] < 1 || totals[TOTAL_ITERATIONS] < totals[TOTAL_CALLS])
        return;
    int log2_iterations = ilogb(totals[TOTAL_ITERATIONS] / totals[TOTAL_CALLS]);
    struct size_class **link = &loop->sizes;
    while (*link && ((*link)->log2_iterations < log2_iterations ||
                     ((*link)->log2_iterations == log2_iterations &&
                      (*link)->on_device < record->on_device)))
        link = &(*link)->next;
    struct size_class *size = *link;
    if (!size || size->log2_iterations != log2_iterations || size->on_device != record->on_device) {
        size = afford(summary, sizeof *size) ? malloc(sizeof *size) : NULL;
        if (!size)
            return;
        *size = (struct size_class){
            .next = *link, .log2_iterations = log2_iterations, .on_device = record->on_device};
        *link = size;
    }
    size->calls += totals[TOTAL_CALLS];
    size->iterations += totals[TOTAL_ITERATIONS];
    size->predicted_original_s += totals[TOTAL_PREDICTED_ORIGINAL_S];
    size->predicted_warm_device_s +=
        totals[TOTAL_PREDICTED_DEVICE_S] - totals[TOTAL_PREDICTED_INIT_S];
    /* The plot has the original on one thread. */
    if (totals[TOTAL_MEASURED_S] > 0 && (record->on_device || record->threads == 0)) {
        size->measured_calls += totals[TOTAL_CALLS];
        size->measured_warm_s += totals[TOTAL_MEASURED_S] - totals[TOTAL_MEASURED_INIT_S];
    }
}

static void add_parallel_line(struct loop *loop, unsigned line)
{
    unsigned *lines = loop->parallel_lines;
    size_t count = loop->parallel_line_count;
    size_t at = 0;
    while (at < count && lines[at] < line)
        at++;
    if (count == SUMMARY_MAX_PARALLEL_LINES || (at < count && lines[at] == line))
        return;
    memmove(lines + at + 1, lines + at, (count - at) * sizeof *lines);
    lines[at] = line;
    loop->parallel_line_count++;
}

static void spend(struct spending *spending, const struct record *record)
{
    const double *totals = record->totals;
    double time_s = totals[TOTAL_MEASURED_S];
    if (time_s <= 0) {
        time_s = totals[record->on_device ? TOTAL_PREDICTED_DEVICE_S : TOTAL_PREDICTED_ORIGINAL_S];
        spending->estimated_s += time_s;
    }
    spending->time_s += time_s;
    if (record->on_device && totals[TOTAL_PREDICTED_ORIGINAL_S] > 0)
        spending->saved_s += totals[TOTAL_PREDICTED_ORIGINAL_S] - time_s;
}

static void add_note(struct summary *summary, const char *note)
{
    for (size_t k = 0; k < summary->note_count; k++)
        if (strcmp(summary->notes[k], note) == 0)
            return;
    char *copy = summary->note_count < SUMMARY_MAX_NOTES ? strdup(note) : NULL;
    if (copy)
        summary->notes[summary->note_count++] = copy;
}

static void keep_first(struct summary *summary, char **kept, const char *text)
{
    if (!*kept && *text && afford(summary, strlen(text)))
        *kept = strdup(text);
}

static void add_timing(struct summary *summary, struct loop *loop, const struct record *record)
{
    keep_first(summary, &loop->advice, record->advice);
    loop->timed_s += record->totals[TOTAL_MEASURED_S];
    summary->run_s += record->run_s;
    summary->records++;
}

bool summary_add(struct summary *summary, const struct record *record)
{
    if (record->kind == RECORD_NOTE) {
        add_note(summary, record->note);
        return true;
    }
    struct loop *loop = loop_for(summary, record);
    if (loop && record->kind == RECORD_TIMING) {
        add_timing(summary, loop, record);
        return true;
    }
    struct outcome *outcome = loop ? outcome_for(summary, loop, record) : NULL;
    if (!outcome)
        return false;
    summary->records++;
    for (int k = 0; k < TOTALS; k++)
        outcome->totals[k] += record->totals[k];
    for (size_t k = 0; k < json_array_size(record->parallel_lines); k++)
        add_parallel_line(loop,
                          (unsigned)json_number_value(json_array_get(record->parallel_lines, k)));
    keep_first(summary, &loop->remarks, record->remarks);
    keep_first(summary, &loop->source, record->source);
    add_size(summary, loop, record);
    spend(&outcome->spending, record);
    spend(&loop->spending, record);
    spend(&summary->spending, record);
    return true;
}

void summary_add_bad_line(struct summary *summary, const char *log, uint64_t line,
                          const char *cause)
{
    if (summary->bad_line_count++ >= SUMMARY_MAX_BAD_LINES)
        return;
    struct bad_line *bad = &summary->bad_lines[summary->bad_line_count - 1];
    *bad = (struct bad_line){.log = log, .line = line};
    (void)snprintf(bad->cause, sizeof bad->cause, "%s", cause);
}

size_t summary_located_lines(const struct summary *summary)
{
    return summary->bad_line_count < SUMMARY_MAX_BAD_LINES ? summary->bad_line_count
                                                           : SUMMARY_MAX_BAD_LINES;
}

static int compare_times(const void *left, const void *right)
{
    const struct loop *a = *(struct loop *const *)left;
    const struct loop *b = *(struct loop *const *)right;
    int order =
        (a->spending.time_s < b->spending.time_s) - (a->spending.time_s > b->spending.time_s);
    return order ? order : compare_places(a, b);
}

static void rank_outcomes(struct loop *loop)
{
    struct outcome *rest = loop->outcomes;
    loop->outcomes = NULL;
    while (rest) {
        struct outcome *outcome = rest;
        struct outcome **link = &loop->outcomes;
        rest = rest->next;
        while (*link && (*link)->spending.time_s >= outcome->spending.time_s)
            link = &(*link)->next;
        outcome->next = *link;
        *link = outcome;
    }
}

const char *summary_advice(const struct loop *loop)
{
    const struct outcome *usual = loop->outcomes;
    if (loop->advice || !usual || usual->on_device)
        return loop->advice;
    return wording_why(usual);
}

static void rank_advice(struct summary *summary, struct loop *loop)
{
    if (loop->timed_s < least_advised_share * summary->run_s || !(loop->timed_s > 0) ||
        !summary_advice(loop))
        return;
    size_t at = summary->advised_count;
    summary->advised_count += at < SUMMARY_MAX_ADVICE;
    for (; at > 0 && summary->advised[at - 1]->timed_s < loop->timed_s; at--)
        if (at < SUMMARY_MAX_ADVICE)
            summary->advised[at] = summary->advised[at - 1];
    if (at < SUMMARY_MAX_ADVICE)
        summary->advised[at] = loop;
}

void summary_rank(struct summary *summary)
{
    size_t decided = 0;
    for (size_t k = 0; k < summary->loop_count; k++) {
        struct loop *loop = summary->loops[k];
        rank_outcomes(loop);
        rank_advice(summary, loop);
        if (loop->outcomes)
            summary->loops[decided++] = loop;
    }
    summary->loop_count = decided;
    if (decided > 0)
        qsort(summary->loops, decided, sizeof(struct loop *), compare_times);
}

void summary_free(struct summary *summary)
{
    tdestroy(summary->index, loop_free);
    free(summary->loops);
    for (size_t k = 0; k < summary->note_count; k++)
        free(summary->notes[k]);
}
