#include "runtime/rows.h"

#include "runtime/vector.h"

#include <string.h>

/* The nest's operations that must come to each row, and to each that has to be sorted. */
enum { ROW_WORK = 100, SORTED_ROW_WORK = 1000 };

struct census {
    struct job *job;
    const struct gpuloop_rows *records;
    uint32_t count;
    /* Record k's pointers are these of job->row_spans, each as the start of a span. */
    size_t starts[GPULOOP_MAX_ROWS + 1];
    struct span *written; /* ascending */
    size_t written_count, cursor;
};

static uint64_t nest_work(const struct job *job)
{
    return expr_amount(job->values[job->nest->work]);
}

static uint64_t pointers_in_table(const struct job *job, const struct gpuloop_rows *rows)
{
    int64_t reach = expr_sub(job->values[rows->last], job->values[rows->first]);
    return reach == GPULOOP_POISON ? INT64_MAX
           : reach < 0             ? 0
                                   : (uint64_t)reach / rows->step_bytes + 1;
}

static uint64_t pointers_in_all(const struct job *job, const struct gpuloop_rows *records,
                                uint32_t k)
{
    uint64_t tables = records[k].tables == GPULOOP_NO_TABLE
                          ? 1
                          : pointers_in_all(job, records, records[k].tables);
    return expr_amount(expr_mul((int64_t)tables, (int64_t)pointers_in_table(job, &records[k])));
}

bool rows_are_checkable(const struct job *job)
{
    const struct gpuloop_rows *records = descriptor_rows(job->region, job->index);
    uint32_t count = descriptor_row_list(job->region, job->index).count;
    uint64_t affordable = min_u64(nest_work(job) / ROW_WORK, INT32_MAX);
    for (uint32_t k = 0; k < count; k++) {
        uint64_t pointers = pointers_in_all(job, records, k);
        if (pointers > affordable || job->values[records[k].holds] < 0 ||
            job->values[records[k].lo] == GPULOOP_POISON ||
            job->values[records[k].hi] == GPULOOP_POISON)
            return false;
        affordable -= pointers;
    }
    return true;
}

/* ---- Reading the tables. ---- */

static bool is_certain(const struct census *census, uint32_t k)
{
    return k == GPULOOP_NO_TABLE || (census->job->values[census->records[k].certain] > 0 &&
                                     is_certain(census, census->records[k].tables));
}

static bool read_table(const struct census *census, uint32_t k, uintptr_t table, struct span *to)
{
    const struct job *job = census->job;
    const struct gpuloop_rows *rows = &census->records[k];
    bool is_readable = is_certain(census, k);
    uintptr_t at = table + (uintptr_t)job->values[rows->first], page = UINTPTR_MAX;
    for (uint64_t left = pointers_in_table(job, rows); left > 0; left--, at += rows->step_bytes) {
        if (!is_readable &&
            (at % sizeof at || (at / PAGE_BYTES != page && !run_page_readable(job->run, at))))
            return false;
        page = at / PAGE_BYTES;
        memcpy(&to++->lo, host_bytes(at), sizeof at);
    }
    return true;
}

static bool read_tables(struct census *census)
{
    struct job *job = census->job;
    size_t written = 0;
    for (uint32_t k = 0; k < census->count; k++) {
        size_t pointers = pointers_in_all(job, census->records, k);
        census->starts[k + 1] = census->starts[k] + pointers;
        written += census->records[k].flags & GPULOOP_RANGE_WRITE ? pointers : 0;
    }
    struct span *spans = vector_reserve(job->row_spans, &job->row_capacity,
                                        census->starts[census->count] + written + 1, sizeof *spans);
    if (!spans)
        return false;
    job->row_spans = spans;
    census->written = spans + census->starts[census->count];
    for (uint32_t k = 0; k < census->count; k++) {
        uint32_t up = census->records[k].tables;
        uint64_t each = pointers_in_table(job, &census->records[k]);
        size_t tables = up == GPULOOP_NO_TABLE ? 1 : census->starts[up + 1] - census->starts[up];
        for (size_t t = 0; t < tables; t++)
            if (!read_table(census, k,
                            up == GPULOOP_NO_TABLE ? 0 : spans[census->starts[up] + t].lo,
                            spans + census->starts[k] + t * each))
                return false;
    }
    return true;
}

/* One that wraps round stands for everything. */
static struct span row_at(const struct job *job, const struct gpuloop_rows *rows, uintptr_t pointer)
{
    int64_t lo = job->values[rows->lo], hi = job->values[rows->hi];
    struct span span = {pointer + (uintptr_t)lo, pointer + (uintptr_t)hi};
    return lo < hi && span.lo > span.hi ? SPAN_ALL : lo < hi ? span : (struct span){0, 0};
}

/* ---- Comparing. ---- */

static int by_start(const void *a, const void *b)
{
    const struct span *x = a, *y = b;
    return (x->lo > y->lo) - (x->lo < y->lo);
}

static bool ascend_apart(const struct span *spans, size_t count)
{
    for (size_t k = 1; k < count; k++)
        if (spans[k].lo < spans[k - 1].hi)
            return false;
    return true;
}

/* Allocators mostly hand rows out in one direction. */
static bool order_written(struct census *census)
{
    struct span *spans = census->written;
    size_t count = census->written_count;
    if (ascend_apart(spans, count))
        return true;
    for (size_t k = 0; k < count / 2; k++) {
        struct span kept = spans[k];
        spans[k] = spans[count - 1 - k];
        spans[count - 1 - k] = kept;
    }
    if (!ascend_apart(spans, count) && count <= nest_work(census->job) / SORTED_ROW_WORK)
        qsort(spans, count, sizeof *spans, by_start);
    return ascend_apart(spans, count);
}

static bool is_first_to_end_after(const struct census *census, size_t k, uintptr_t address)
{
    return k < census->written_count && census->written[k].hi > address &&
           (k == 0 || census->written[k - 1].hi <= address);
}

static bool meets_written_row(struct census *census, struct span span)
{
    size_t lo = 0, hi = census->written_count;
    if (!hi ||
        !span_overlaps(span, (struct span){census->written[0].lo, census->written[hi - 1].hi}))
        return false;
    for (size_t near = census->cursor; near < census->cursor + 2; near++)
        if (is_first_to_end_after(census, near, span.lo))
            lo = hi = near;
    while (lo < hi) {
        size_t middle = lo + (hi - lo) / 2;
        if (census->written[middle].hi > span.lo)
            hi = middle;
        else
            lo = middle + 1;
    }
    census->cursor = lo;
    return span_overlaps(census->written[lo], span);
}

static bool meets_any_row(const struct census *census, struct span span)
{
    for (uint32_t k = 0; k < census->count; k++)
        for (size_t n = census->starts[k]; n < census->starts[k + 1]; n++)
            if (span_overlaps(
                    span, row_at(census->job, &census->records[k], census->job->row_spans[n].lo)))
                return true;
    return false;
}

static bool clashes(struct census *census, struct span span, bool is_written)
{
    return is_written ? meets_any_row(census, span) : meets_written_row(census, span);
}

/* Accesses that nothing bounds are left to the inspector. */
static bool others_keep_apart(struct census *census)
{
    const struct job *job = census->job;
    for (const struct cell *cell = job->cells; cell < job->cells + job->cell_count; cell++)
        if (clashes(census, cell->span, cell->written))
            return false;
    for (const struct extent *extent = job->extents; extent < job->extents + job->extent_count;
         extent++)
        if (!span_covers(extent->span, SPAN_ALL) &&
            clashes(census, extent->span, extent->flags & GPULOOP_RANGE_WRITE))
            return false;
    return true;
}

bool rows_keep_apart(struct job *job, struct span *written)
{
    struct census census = {.job = job,
                            .records = descriptor_rows(job->region, job->index),
                            .count = descriptor_row_list(job->region, job->index).count};
    if (!read_tables(&census))
        return false;
    for (uint32_t k = 0; k < census.count; k++)
        for (size_t n = census.starts[k];
             (census.records[k].flags & GPULOOP_RANGE_WRITE) && n < census.starts[k + 1]; n++) {
            census.written[census.written_count] =
                row_at(job, &census.records[k], job->row_spans[n].lo);
            census.written_count += !span_empty(census.written[census.written_count]);
        }
    if (!order_written(&census))
        return false;
    for (uint32_t k = 0; k < census.count; k++)
        for (size_t n = census.starts[k];
             !(census.records[k].flags & GPULOOP_RANGE_WRITE) && n < census.starts[k + 1]; n++)
            if (meets_written_row(&census, row_at(job, &census.records[k], job->row_spans[n].lo)))
                return false;
    if (census.written_count)
        *written = (struct span){census.written[0].lo, census.written[census.written_count - 1].hi};
    return others_keep_apart(&census);
}
