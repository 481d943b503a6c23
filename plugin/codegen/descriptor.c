#include "plugin/codegen/descriptor.h"

#include "plugin/codegen/symbol.h"

#include <inttypes.h>
#include <string.h>

struct blob {
    struct arena *arena;
    LIST(uint64_t) words;
};

static uint32_t add_bytes(struct blob *blob, const void *bytes, size_t size_bytes)
{
    uint32_t offset = 8 * blob->words.count;
    for (size_t done = 0; done < size_bytes; done += 8) {
        uint64_t word = 0;
        memcpy(&word, (const unsigned char *)bytes + done,
               size_bytes - done < 8 ? size_bytes - done : 8);
        LIST_PUSH(blob->arena, blob->words, word);
    }
    return offset;
}

#define ADD_LIST(blob, list)                                                                       \
    ((struct gpuloop_list){add_bytes(blob, (list).items, (list).count * sizeof *(list).items),     \
                           (list).count})

static gpuloop_text add_text(struct blob *blob, const char *text)
{
    text = text ? text : "";
    return add_bytes(blob, text, strlen(text) + 1);
}

static struct gpuloop_list add_arrays(struct blob *blob, const struct nest *nest)
{
    LIST(struct gpuloop_array) records = {0};
    LIST_EACH (struct described_array, array, nest->arrays) {
        struct gpuloop_array record = array->record;
        record.name = add_text(blob, array->name);
        record.ranges = ADD_LIST(blob, array->ranges);
        record.shape = ADD_LIST(blob, array->shape);
        record.fill = ADD_LIST(blob, array->fill);
        LIST_PUSH(blob->arena, records, record);
    }
    return ADD_LIST(blob, records);
}

static struct gpuloop_list add_kernels(struct blob *blob, described_kernels kernels)
{
    LIST(struct gpuloop_kernel) records = {0};
    LIST_EACH (struct described_kernel, kernel, kernels) {
        struct gpuloop_kernel record = kernel->record;
        record.name = add_text(blob, kernel->name);
        record.args = ADD_LIST(blob, kernel->args);
        LIST_PUSH(blob->arena, records, record);
    }
    return ADD_LIST(blob, records);
}

static struct gpuloop_nest add_nest(struct blob *blob, const struct nest *nest)
{
    struct gpuloop_nest record = nest->record;
    LIST(struct gpuloop_check) checks = {0};
    LIST_EACH (struct described_check, check, nest->checks)
        LIST_PUSH(blob->arena, checks,
                  (struct gpuloop_check){check->holds, add_text(blob, check->reason)});
    record.line = nest->loop->place.line;
    record.source = add_text(blob, nest->source);
    if (nest->ranges.exprs) {
        record.exprs = ADD_LIST(blob, nest->ranges.exprs->table);
    } else {
        /* A nest that only has its twin still names an expression for its sizes. */
        record.exprs = (struct gpuloop_list){
            add_bytes(blob, &(struct gpuloop_expr){GPULOOP_EXPR_CONST, 1, 0, 0},
                      sizeof(struct gpuloop_expr)),
            1};
        record.quick_exprs = 1;
    }
    record.checks = ADD_LIST(blob, checks);
    record.arrays = add_arrays(blob, nest);
    record.kernels = add_kernels(blob, nest->kernels);
    record.folds = ADD_LIST(blob, nest->folds);
    record.costs = ADD_LIST(blob, nest->costs);
    record.scratch = ADD_LIST(blob, nest->scratch);
    record.parallel_lines = ADD_LIST(blob, nest->parallel_lines);
    return record;
}

/* Schedules that differ only in their work-groups share their source. */
static struct gpuloop_tuning add_tuning(struct blob *blob, const struct nest *nest,
                                        gpuloop_text plain_source)
{
    LIST(struct gpuloop_schedule) records = {0};
    LIST(uint32_t) constants = {0};
    LIST_EACH (struct described_schedule, schedule, nest->schedules) {
        struct gpuloop_schedule record = schedule->record;
        record.name = add_text(blob, schedule->name);
        record.source = strcmp(schedule->source, nest->source) ? 0 : plain_source;
        for (uint32_t k = 0; k < records.count && !record.source; k++)
            if (!strcmp(schedule->source, nest->schedules.items[k].source))
                record.source = records.items[k].source;
        record.source = record.source ? record.source : add_text(blob, schedule->source);
        record.kernels = add_kernels(blob, schedule->kernels);
        LIST_PUSH(blob->arena, records, record);
    }
    for (uint32_t slot = 0; nest->constants.count && slot < nest->record.first_result; slot++)
        if (ir_index_of(&nest->constants, nest->ranges.exprs->slots.items[slot]) >= 0)
            LIST_PUSH(blob->arena, constants, slot);
    struct gpuloop_tuning tuning = {.schedules = ADD_LIST(blob, records)};
    tuning.constants = ADD_LIST(blob, constants);
    return tuning;
}

static const char *remarks_of(const struct region *region)
{
    struct text out = text_new(region->host->arena);
    LIST_EACH (struct verdict, verdict, region->verdicts)
        text_add(&out, "%" PRIu32 ": %s\n", verdict->line, verdict->remark);
    return out.chars;
}

struct ir_symbol *descriptor_of(const struct region *region, uint32_t flags)
{
    const struct region_options *options = &region->options;
    struct blob blob = {.arena = region->host->arena};
    struct gpuloop_region header = {.version = GPULOOP_ABI_VERSION,
                                    .flags = flags,
                                    .fp = options->fp,
                                    .line = options->place.line,
                                    .vector_bytes = options->vector_bytes};
    LIST(struct gpuloop_nest) nests = {0};
    LIST(struct gpuloop_tuning) tunings = {0};
    LIST(struct gpuloop_list) rows = {0};
    add_bytes(&blob, &header, sizeof header);
    header.file = add_text(&blob, options->place.file);
    header.function = add_text(&blob, options->function);
    header.remarks = add_text(&blob, remarks_of(region));
    LIST_EACH (struct nest *, nest, region->nests) {
        LIST_PUSH(blob.arena, nests, add_nest(&blob, *nest));
        LIST_PUSH(blob.arena, tunings,
                  add_tuning(&blob, *nest, nests.items[nests.count - 1].source));
        LIST_PUSH(blob.arena, rows, ADD_LIST(&blob, (*nest)->rows));
    }
    header.nests = ADD_LIST(&blob, nests);
    header.tunings = ADD_LIST(&blob, tunings).offset;
    header.rows = ADD_LIST(&blob, rows).offset;
    header.size_bytes = 8 * blob.words.count;
    memcpy(blob.words.items, &header, sizeof header);
    LIST_EACH (uint64_t, word, blob.words) {
        header.hash = (header.hash ^ *word) * UINT64_C(0x9e3779b97f4a7c15);
        header.hash ^= header.hash >> 29;
    }
    memcpy(blob.words.items, &header, sizeof header);

    return symbol_of_data(blob.arena, "descriptor", header.size_bytes,
                          (const unsigned char *)blob.words.items);
}
