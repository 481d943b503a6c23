/* A nest's programs. Schedule n gives each kernel the n-th shape that it was offered, and leaves
 * the others as they are in the plain program. */
#include "plugin/codegen/program.h"

#include "plugin/codegen/prelude.h"

#include <inttypes.h>

/* One kernel of the nest: where the plain program has it, and what else it could be. */
struct entry {
    const struct kernel *kernel;
    size_t text_start, text_end;
    uint32_t first_record, end_record;
    shapes offers;
};

typedef LIST(struct entry) entries;

struct printer program_printer(struct program *program, const struct kernel *kernel)
{
    const struct ir_function *function = program->nest->schedule.function;
    return (struct printer){.arena = function->arena,
                            .nest = program->nest,
                            .kernel = kernel,
                            .layouts = IR_TABLE(function, struct layout),
                            .prologue = text_new(function->arena),
                            .body = text_new(function->arena),
                            .indent = 1,
                            .helpers = &program->helpers};
}

void program_finish_kernel(struct program *program, struct printer *p, const char *role,
                           struct gpuloop_kernel record)
{
    struct described_kernel kernel = {
        record, FORMAT("gl_%s_%" PRIu32, role, program->kernels.count), {0}};
    text_add(&program->text, "\n__kernel ");
    if (record.group[0] && !p->takes_any_group)
        text_add(&program->text, "__attribute__((reqd_work_group_size(%" PRIu32 ", 1, 1))) ",
                 record.group[0]);
    text_add(&program->text, "void %s(", kernel.name);
    LIST_EACH (struct parameter, parameter, p->parameters) {
        text_add(&program->text, "%s\n    %s", kernel.args.count ? "," : "",
                 parameter->declaration);
        LIST_PUSH(p->arena, kernel.args, parameter->arg);
    }
    text_add(&program->text, ")\n{\n%s\n%s}\n", p->prologue.chars, p->body.chars);
    LIST_PUSH(p->arena, program->kernels, kernel);
}

static struct program program_new(struct nest *nest)
{
    struct arena *arena = nest->schedule.function->arena;
    return (struct program){.nest = nest,
                            .text = text_new(arena),
                            .scan_scratch =
                                ARENA_NEW(arena, uint32_t, nest->schedule.reductions.count)};
}

static const char *source_of(const struct program *program)
{
    struct text source = text_new(program->text.arena);
    print_prelude(&source, program->nest, program->helpers);
    text_add(&source, "%s", program->text.chars);
    return source.chars;
}

static shapes offers_for(struct nest *nest, const struct kernel *kernel)
{
    static void (*const offer[])(struct printer *, shapes *) = {tile_offer, relay_offer,
                                                                transpose_offer, map_offer};
    struct program dropped = program_new(nest);
    shapes offers = {0};
    for (size_t k = 0; kernel->form == KERNEL_MAP && k < sizeof offer / sizeof *offer; k++) {
        struct printer p = program_printer(&dropped, kernel);
        offer[k](&p, &offers);
    }
    return offers;
}

static uint32_t deepest_loop(const struct kernel *kernel)
{
    uint32_t depth = 1;
    IR_EACH_DEEP (node, kernel->loop)
        depth = node->depth > depth ? node->depth : depth;
    return depth;
}

/* The deepest kernels take most of the time, so they alone decide. */
static void gather_offers(struct nest *nest, entries *all)
{
    uint32_t deepest = 0;
    LIST_EACH (struct entry, entry, *all)
        deepest = deepest_loop(entry->kernel) > deepest ? deepest_loop(entry->kernel) : deepest;
    LIST_EACH (struct entry, entry, *all)
        if (deepest_loop(entry->kernel) == deepest)
            entry->offers = offers_for(nest, entry->kernel);
}

static void copy_plain(struct program *program, const struct program *plain,
                       const struct entry *entry)
{
    text_add(&program->text, "%.*s", (int)(entry->text_end - entry->text_start),
             plain->text.chars + entry->text_start);
    for (uint32_t k = entry->first_record; k < entry->end_record; k++)
        LIST_PUSH(program->text.arena, program->kernels, plain->kernels.items[k]);
    program->helpers |= plain->helpers;
}

/* Returns false if no kernel has that many shapes. */
static bool add_schedule(const struct program *plain, const entries *all, uint32_t index)
{
    struct nest *nest = plain->nest;
    struct program program = program_new(nest);
    struct described_schedule made = {0};
    struct gpuloop_schedule *record = &made.record;
    LIST_EACH (struct entry, entry, *all) {
        const struct shape *shape =
            index < entry->offers.count ? &entry->offers.items[index] : NULL;
        if (!shape || (made.name && shape->flags != record->flags)) {
            copy_plain(&program, plain, entry);
            continue;
        }
        struct printer p = program_printer(&program, entry->kernel);
        p.is_specialised = shape->flags & GPULOOP_SCHEDULE_SPECIALISED;
        program_finish_kernel(&program, &p, "map", shape->print(&p, shape));
        record->merit = made.name ? expr_binary(nest->ranges.exprs, GPULOOP_EXPR_MIN, record->merit,
                                                shape->merit)
                                  : shape->merit;
        record->flags = shape->flags;
        if (shape->local_bytes > record->local_bytes)
            record->local_bytes = shape->local_bytes;
        made.name = made.name ? made.name : shape->name;
    }
    if (!made.name)
        return false;
    made.source = source_of(&program);
    made.kernels = program.kernels;
    LIST_PUSH(program.text.arena, nest->schedules, made);
    return true;
}

/* Schedules add a few expressions and arguments, and must not cost a nest its plain kernels. */
static bool has_room(const struct nest *nest)
{
    LIST_EACH (struct described_kernel, kernel, nest->kernels)
        if (kernel->args.count > GPULOOP_MAX_ARGS / 2)
            return false;
    return nest->ranges.exprs->table.count < GPULOOP_MAX_EXPRS / 2;
}

static void add_parallel_line(struct nest *nest, uint32_t line)
{
    LIST_EACH (uint32_t, known, nest->parallel_lines)
        if (*known == line)
            return;
    LIST_PUSH(nest->schedule.function->arena, nest->parallel_lines, line);
}

void nest_describe_kernels(struct nest *nest)
{
    struct program plain = program_new(nest);
    entries all = {0};
    LIST_EACH (struct kernel, kernel, nest->schedule.kernels) {
        struct entry entry = {
            .kernel = kernel, .text_start = plain.text.length, .first_record = plain.kernels.count};
        kernel_emit_plain(&plain, kernel);
        entry.text_end = plain.text.length;
        entry.end_record = plain.kernels.count;
        LIST_PUSH(plain.text.arena, all, entry);
        LIST_EACH (struct ir_node *, loop, kernel->grid)
            add_parallel_line(nest, (*loop)->place.line);
    }
    nest->source = source_of(&plain);
    nest->kernels = plain.kernels;
    if (!has_room(nest))
        return;
    gather_offers(nest, &all);
    for (uint32_t index = 0; index < GPULOOP_MAX_SCHEDULES && add_schedule(&plain, &all, index);)
        index++;
}
