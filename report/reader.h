/* Reads a decision log, however it was cut, joined or saved, holding one line at a time. */
#ifndef GPULOOP_REPORT_READER_H
#define GPULOOP_REPORT_READER_H

#include "report/summary.h"
#include "report/trace.h"

/* Adds the log's records and bad lines to the summary, and to `trace` unless that is null. "-" is
 * standard input, and `path` must outlive the summary. Returns null, or why the log could not be
 * read to its end. */
const char *reader_read(const char *path, struct summary *summary, struct trace *trace);

#endif
