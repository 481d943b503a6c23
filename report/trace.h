/* A timeline in the Trace Event format, which Perfetto opens. It is written as records are read,
 * and so takes no memory. Write errors are left in the stream. */
#ifndef GPULOOP_REPORT_TRACE_H
#define GPULOOP_REPORT_TRACE_H

#include "report/record.h"

#include <stdint.h>
#include <stdio.h>

struct trace {
    FILE *out;
    uint64_t events;
};

struct trace trace_begin(FILE *out);
/* Leaves out a record that is no decision, or has no start. */
void trace_add(struct trace *trace, const struct record *record);
void trace_end(const struct trace *trace);

#endif
