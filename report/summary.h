/* Records merged by loop. Memory grows with the number of different loops, up to a fixed budget,
 * and not with the number of records. A summary starts as all zeros. */
#ifndef GPULOOP_REPORT_SUMMARY_H
#define GPULOOP_REPORT_SUMMARY_H

#include "report/record.h"

#include <stddef.h>
#include <stdint.h>

enum {
    SUMMARY_MAX_ADVICE = 10,
    SUMMARY_MAX_NOTES = 20,
    SUMMARY_MAX_BAD_LINES = 20,
    SUMMARY_MAX_PARALLEL_LINES = 64
};

/* A record counts with its measured time, or else with the prediction for the side that ran. */
struct spending {
    double time_s;
    double estimated_s; /* the part of that which was not measured */
    double saved_s;     /* the original's predicted time less the device's; negative for a loss */
};

/* The calls of one loop that ran in one place for one reason. */
struct outcome {
    struct outcome *next;
    char *reason, *device, *detail; /* the first detail stands for the rest */
    bool on_device;
    double threads;
    double totals[TOTALS];
    struct spending spending;
};

/* The calls of one loop that had about as many iterations, and ran on one side. */
struct size_class {
    struct size_class *next;
    int log2_iterations;
    bool on_device;
    double calls, iterations, predicted_original_s, predicted_warm_device_s;
    double measured_calls, measured_warm_s; /* warm: without start-up and builds */
};

struct loop {
    char *file, *function;
    unsigned line;
    unsigned parallel_lines[SUMMARY_MAX_PARALLEL_LINES]; /* ascending */
    size_t parallel_line_count;
    struct outcome *outcomes;
    struct size_class *sizes; /* ascending */
    struct spending spending;
    /* These three are the first that any record had, or null. */
    char *remarks, *source, *advice;
    double timed_s; /* by a build for advice */
};

struct bad_line {
    const char *log; /* borrowed */
    uint64_t line;
    char cause[RECORD_CAUSE_BYTES];
};

struct summary {
    struct loop **loops; /* once ranked, only those with outcomes */
    size_t loop_count;
    struct loop *advised[SUMMARY_MAX_ADVICE]; /* the costliest timed loops that have advice */
    size_t advised_count;
    double run_s; /* of the processes that timed loops */
    uint64_t records;
    struct spending spending;
    char *notes[SUMMARY_MAX_NOTES]; /* the first few that differ */
    size_t note_count;
    struct bad_line bad_lines[SUMMARY_MAX_BAD_LINES]; /* the first few */
    uint64_t bad_line_count;

    void *index; /* of the loops, for tsearch */
    size_t loop_room, used_bytes;
};

/* False if the record is left out because memory, or the budget, has run out. */
bool summary_add(struct summary *summary, const struct record *record);

void summary_add_bad_line(struct summary *summary, const char *log, uint64_t line,
                          const char *cause);

/* How many of the bad lines were kept. */
size_t summary_located_lines(const struct summary *summary);

/* Orders the loops, the outcomes of each and the advice by falling time. */
void summary_rank(struct summary *summary);

/* What holds a loop back, once its outcomes are ranked; null if nothing is known to. */
const char *summary_advice(const struct loop *loop);

void summary_free(struct summary *summary);

#endif
