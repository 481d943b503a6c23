/* What an inspector must check, and whether it can. */
#include "plugin/codegen/inspector.h"

enum { USUAL_TRIPS = 8 };

bool check_is_blind(const struct nest *nest, const struct ir_node *node)
{
    return node->op == IR_FAULT && node->imm != GPULOOP_FAULT_UNDERFLOW &&
           (!node->part || (node->part == IR_RARE_PATH && nest->may_stop_early));
}

struct checks checks_new(const struct nest *nest)
{
    uint32_t count = share_written_cells(nest->schedule.function);
    LIST_EACH (struct array *, array, nest->accesses->arrays)
        count += (*array)->is_written;
    return (struct checks){.written_count = count};
}

void checks_add_read(const struct nest *nest, struct checks *checks, struct ir_node *node)
{
    struct arena *arena = nest->schedule.function->arena;
    const struct access *access = nest->accesses->of[node->id];
    if (!access || access->array->is_written || !checks->written_count ||
        nest->bounds_checks[node->id] == CHECK_NEVER ||
        (nest->arrays.items[access->array->index].record.flags & GPULOOP_ARRAY_ROWS))
        return;
    if (access->array->root->object_bytes && !access->array->is_wild)
        ir_intern(arena, &checks->variables, access->array->root);
    else
        LIST_PUSH(arena, checks->nodes, node);
}

void checks_add_frames_tests(const struct ir_function *function, struct checks *checks)
{
    IR_EACH_DEEP (node, function->body)
        if (checks->nodes.count && node->op == IR_FAULT && node->part == IR_FRAMES_TEST)
            LIST_PUSH(function->arena, checks->nodes, node);
}

ir_nodes checks_roots(const struct ir_function *function, const struct checks *checks)
{
    ir_nodes roots = {0};
    LIST_EACH (struct ir_node *, node, checks->nodes)
        LIST_PUSH(function->arena, roots, *node);
    LIST_EACH (struct ir_node *, root, checks->variables)
        LIST_PUSH(function->arena, roots, *root);
    return roots;
}

/* No other iteration touches what this one writes, so until then it reads the old values. */
static bool precedes_stores(const struct access *load)
{
    const struct ir_node *statement = load->node;
    while (statement->parent->depth > 1)
        statement = statement->parent;
    LIST_EACH (struct access *, other, load->array->accesses)
        if (ir_is_write((*other)->node) &&
            ((*other)->node->id < load->node->id || ir_is_inside((*other)->node, statement)))
            return false;
    return true;
}

bool checks_need_only_inputs(const struct nest *nest, const bool *slice, bool may_read_own)
{
    IR_EACH_DEEP (node, nest->schedule.function->body) {
        const struct access *access = nest->accesses->of[node->id];
        if (!slice[node->id])
            continue;
        bool reads_a_write = access && access->array->is_written && node->op != IR_STORE &&
                             !(may_read_own && precedes_stores(access));
        if (reads_a_write || (node->op == IR_MU && node->parent->depth == 1))
            return false;
    }
    return true;
}

double checks_work(const struct ir_function *function, const bool *slice)
{
    double sum = 0;
    IR_EACH_DEEP (node, function->body) {
        double work = slice[node->id] ? nest_work_of(node) : 0;
        for (uint32_t depth = 0; depth < node->parent->depth; depth++)
            work *= USUAL_TRIPS;
        sum += work;
    }
    return sum;
}
