#include "report/trace.h"

struct trace trace_begin(FILE *out)
{
    (void)fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", out);
    return (struct trace){.out = out};
}

static uint32_t hash_text(uint32_t hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 16777619;
    return hash;
}

/* Slices on one track must nest. Those of one loop and reason follow each other; others may not. */
static json_int_t track_of(const struct record *record, json_int_t process)
{
    uint32_t seed = record->line * 2654435761u + (uint32_t)process * 40503u;
    return hash_text(hash_text(seed, record->file), record->reason) >> 2 | 1 << 29;
}

/* Takes over `event`. */
static void put_event(struct trace *trace, json_t *event)
{
    if (!event)
        return;
    (void)fputs(trace->events++ ? ",\n" : "\n", trace->out);
    (void)json_dumpf(event, trace->out, JSON_COMPACT | JSON_REAL_PRECISION(16));
    json_decref(event);
}

static void put_name(struct trace *trace, const char *kind, json_int_t process, json_int_t track,
                     json_t *name)
{
    put_event(trace, json_pack("{ss ss sI sI s{so}}", "ph", "M", "name", kind, "pid", process,
                               "tid", track, "args", "name", name));
}

static json_t *details_of(const struct record *record)
{
    json_t *details = json_pack("{ss ss ss}", "function", record->function, "device",
                                record->device, "detail", record->detail);
    for (int k = 0; k < TOTALS; k++)
        json_object_set_new(details, record_total_keys[k], json_real(record->totals[k]));
    return details;
}

void trace_add(struct trace *trace, const struct record *record)
{
    if (record->kind != RECORD_DECISION || record->start_us <= 0)
        return;
    /* Ranks on different machines may have one pid. */
    bool is_ranked = record->rank >= 0;
    json_int_t process = is_ranked ? (json_int_t)record->rank + 1 : (json_int_t)record->pid;
    json_int_t track = track_of(record, process);
    const char *side = record->on_device ? "device" : "original";
    put_name(trace, "process_name", process, track,
             is_ranked ? json_sprintf("rank %.0f", record->rank) : json_string("process"));
    put_name(trace, "thread_name", process, track,
             json_sprintf("%s:%u %s", record->file, record->line, record->reason));
    put_event(trace, json_pack("{ss ss so sI sI sI sf so}", "ph", "X", "cat", side, "name",
                               json_sprintf("%s: %s x%.0f", record->function, side,
                                            record->totals[TOTAL_CALLS]),
                               "pid", process, "tid", track, "ts", (json_int_t)record->start_us,
                               "dur", 1e6 * record->span_s, "args", details_of(record)));
}

void trace_end(const struct trace *trace)
{
    (void)fputs("\n]}\n", trace->out);
}
