/* How records are worded. No form uses "%f", whose decimal point follows the program's locale. */
#ifndef GPULOOP_LOG_FORM_H
#define GPULOOP_LOG_FORM_H

#include "runtime/log/log.h"

#include <stdio.h>

/* Each leaves out the last newline. `rank` is -1 outside a job. */
struct form {
    void (*record)(FILE *out, const struct log_record *record, int32_t rank);
    void (*timing)(FILE *out, const struct log_timing *timing, int32_t rank);
    void (*note)(FILE *out, const char *message);
};

extern const struct form form_json, form_human;

/* ---- What the forms share. ---- */

extern const char form_contraction_note[];

/* Escapes what would break a JSON string, or a line on a terminal. */
void form_text(FILE *out, const char *text, bool in_json);
uint64_t form_nanoseconds(double seconds);
double form_device_s(const struct policy_times *times);

#endif
