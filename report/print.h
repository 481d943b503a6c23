/* The forms of a report. Each takes a ranked summary, and leaves write errors in the stream. */
#ifndef GPULOOP_REPORT_PRINT_H
#define GPULOOP_REPORT_PRINT_H

#include "report/summary.h"

#include <stdio.h>

void print_text(FILE *out, const struct summary *summary);

/* The bad lines alone, as warnings. */
void print_bad_lines(FILE *out, const struct summary *summary);

/* False if memory ran out. */
bool print_json(FILE *out, const struct summary *summary);

/* One page that needs no other file. Relative source paths start from `source_dir`. */
void print_html(FILE *out, const struct summary *summary, const char *source_dir);

#endif
