/* Any recursion of a function without side effects, as one loop over a stack of arguments.
 *
 *     f(x) {                      push x
 *         a = g(x);               repeat: run f on the top of the stack, where each call
 *         if (p) a += f(y);           takes its result, if an earlier pass has delivered it,
 *         if (q) a += f(z);           or else pushes its arguments and ends the pass;
 *         return a; }             a pass that reaches the end pops, and delivers its result.
 *
 * A level is run once more for each call that it makes, which on average is twice. In return
 * little but arguments and results is saved, calls may stand anywhere, and all work-items stay in
 * the same code whatever their depth. Each operation keeps its operands, so results are exact.
 * A loop that leaves only a few scalars, as in g, is run once: the frame keeps those.
 *
 * What a pointer to a caller's local leads to is copied in, and back out if it is written. */
#include "plugin/ir/predicate.h"
#include "plugin/transform/transform.h"

enum {
    STACK_BYTES = 4096,
    MIN_FRAMES = 12,
    MAX_FRAMES = 64,
    MAX_PIECES = 128,
    MAX_KEPT = 8,
    RESULTS_PER_LOOP = 8 /* of a call in a loop, on average over the frames */
};

/* A scalar that goes into or out of the call: an argument, or part of what one points to. */
struct piece {
    uint32_t argument;
    int64_t offset_bytes;
    enum ir_scalar type;
    struct ir_node *stack;
};
typedef LIST(struct piece) pieces;

struct parameter {
    bool varies, is_copied, is_written;
    uint64_t size_bytes; /* of the copy */
    struct ir_node *value;
};

struct replay {
    struct ir_rewriter rw;
    const struct ir_function *callee, *body;
    struct ir_node **args; /* of the outermost call */
    ir_nodes calls;
    struct parameter *parameters;
    pieces inputs, outputs;
    struct piece returned; /* IR_VOID if there is none */
    ir_nodes *kept;        /* by loop: what the frame keeps of it */
    struct piece *keeps;   /* by node of those */
    uint32_t frames, results;
    /* The stack of each frame's first result, and the cells of one pass. */
    struct ir_node *firsts, *next_result, *has_pushed;
    struct ir_node *depth, *result_count;
};

/* ---- Which arguments are copied. ---- */

static struct parameter *parameter_at(const struct replay *r, struct ir_node *pointer)
{
    const struct ir_node *base = ir_base(pointer);
    return base->op == IR_INPUT && base->type == IR_PTR ? &r->parameters[base->imm] : NULL;
}

static bool is_private(const struct replay *r, struct ir_node *pointer)
{
    const struct parameter *parameter = parameter_at(r, pointer);
    return ir_base(pointer)->op == IR_LOCAL || (parameter && parameter->is_copied);
}

static bool set_if(bool *flag, bool cause)
{
    bool is_new = cause && !*flag;
    *flag |= cause;
    return is_new;
}

static bool follow_call(struct replay *r, const struct ir_node *call)
{
    bool grew = false;
    for (uint32_t i = 0; i + 1 < call->arg_count; i++) {
        struct ir_node *given = call->args[i + 1];
        struct parameter *to = &r->parameters[i], *from = parameter_at(r, given);
        to->varies |= given->op != IR_INPUT || given->imm != i;
        grew |= set_if(&to->is_copied, given->type == IR_PTR && is_private(r, given));
        grew |= from && set_if(&from->is_written, to->is_written);
        grew |= from && set_if(&from->is_copied, to->is_written);
    }
    return grew;
}

/* False if the function has an effect. */
static bool classify_parameters(struct replay *r)
{
    IR_EACH_DEEP (node, r->body->body) {
        struct parameter *target = ir_is_write(node) ? parameter_at(r, node->args[0]) : NULL;
        struct ir_function *called = node->op == IR_CALL ? ir_callee(node) : NULL;
        if (target)
            target->is_copied = target->is_written = true;
        else if (ir_is_write(node) && ir_base(node->args[0])->op != IR_LOCAL)
            return false;
        if (called == r->callee)
            LIST_PUSH(r->body->arena, r->calls, node);
        else if (called)
            return false;
    }
    for (bool grew = true; grew;) {
        grew = false;
        LIST_EACH (struct ir_node *, call, r->calls)
            grew |= follow_call(r, *call);
    }
    return r->calls.count > 0;
}

/* A copy that is written must be the only way to its bytes. */
static bool are_apart(const struct replay *r, struct ir_node **args, bool is_outermost)
{
    for (uint32_t i = 0; i < r->body->inputs.count; i++) {
        if (!r->parameters[i].is_written)
            continue;
        if (is_outermost ? ir_base(args[i])->op != IR_LOCAL : !is_private(r, args[i]))
            return false;
        for (uint32_t other = 0; other < r->body->inputs.count; other++) {
            const struct ir_node *base = ir_base(args[other]);
            if (other != i && base->type == IR_PTR &&
                (base == ir_base(args[i]) || base->op == IR_SELECT || base->op == IR_MU))
                return false;
        }
    }
    return true;
}

/* ---- Which of their bytes. ---- */

static bool add_piece(struct replay *r, pieces *list, struct piece piece)
{
    LIST_EACH (struct piece, known, *list)
        if (known->argument == piece.argument && known->offset_bytes == piece.offset_bytes &&
            known->type == piece.type)
            return false;
    struct parameter *parameter = &r->parameters[piece.argument];
    int64_t end_bytes = piece.offset_bytes + ir_type_bytes(piece.type);
    if (end_bytes > (int64_t)parameter->size_bytes)
        parameter->size_bytes = (uint64_t)end_bytes;
    LIST_PUSH(r->body->arena, *list, piece);
    return true;
}

/* The bytes from `pointer` to the end of the local that it is in, or 0 if that is not known. */
static int64_t room_at(struct ir_node *pointer)
{
    int64_t offset_bytes;
    const struct ir_node *base = ir_constant_base(pointer, &offset_bytes);
    return base->op == IR_LOCAL ? (int64_t)base->object_bytes - offset_bytes : 0;
}

/* For subscripts that vary: the length that every call's array has, or 0. */
static int64_t array_bytes(const struct replay *r, uint32_t argument)
{
    int64_t size_bytes = room_at(r->args[argument]);
    LIST_EACH (struct ir_node *, call, r->calls) {
        struct ir_node *given = (*call)->args[argument + 1];
        if ((given->op != IR_INPUT || given->imm != argument) && room_at(given) != size_bytes)
            return 0;
    }
    return size_bytes;
}

/* A conditional store leaves the old value, so what goes out also comes in, but for a result. */
static bool add_access(struct replay *r, const struct ir_node *access)
{
    struct piece piece = {.type = ir_access_type(access)};
    const struct ir_node *base = ir_constant_base(access->args[0], &piece.offset_bytes);
    int64_t end_bytes = piece.offset_bytes + 1;
    piece.argument = (uint32_t)ir_base(access->args[0])->imm;
    if (base->op != IR_INPUT) {
        piece.offset_bytes = 0;
        end_bytes = array_bytes(r, piece.argument);
        if (!end_bytes || end_bytes % ir_type_bytes(piece.type))
            return false;
    }
    for (; piece.offset_bytes < end_bytes && r->inputs.count + r->outputs.count <= MAX_PIECES;
         piece.offset_bytes += ir_type_bytes(piece.type)) {
        if (!r->callee->returns_by_address || piece.argument)
            add_piece(r, &r->inputs, piece);
        if (access->op == IR_STORE)
            add_piece(r, &r->outputs, piece);
    }
    return true;
}

/* A copy that is handed on must have what the inner call uses. Returns whether it lacked some. */
static bool hand_on(struct replay *r, pieces *list, const struct ir_node *call)
{
    bool grew = false;
    for (uint32_t k = 0, count = list->count; k < count; k++) {
        struct piece piece = list->items[k];
        struct ir_node *given = call->args[piece.argument + 1];
        const struct parameter *from = parameter_at(r, given);
        int64_t offset_bytes;
        if (!r->parameters[piece.argument].is_copied || !from || !from->is_copied)
            continue;
        piece.argument = (uint32_t)ir_constant_base(given, &offset_bytes)->imm;
        piece.offset_bytes += offset_bytes;
        grew |= add_piece(r, list, piece);
        if (!r->callee->returns_by_address || piece.argument)
            grew |= add_piece(r, &r->inputs, piece);
    }
    return grew;
}

static bool is_plain_use(const struct replay *r, const struct ir_node *user, uint32_t operand)
{
    int64_t offset_bytes;
    if (user->op == IR_CALL)
        return operand && ir_callee(user) == r->callee &&
               ir_constant_base(user->args[operand], &offset_bytes)->op == IR_INPUT;
    return operand == 0 && (user->op == IR_ADD || user->op == IR_LOAD || user->op == IR_STORE);
}

static bool find_pieces(struct replay *r)
{
    IR_EACH_DEEP (node, r->body->body)
        for (uint32_t i = 0; i < node->arg_count; i++) {
            const struct parameter *parameter = parameter_at(r, node->args[i]);
            if (parameter && parameter->is_copied &&
                (!is_plain_use(r, node, i) || (ir_is_access(node) && !add_access(r, node))))
                return false;
        }
    for (bool grew = true; grew && r->inputs.count + r->outputs.count <= MAX_PIECES;) {
        grew = false;
        LIST_EACH (struct ir_node *, call, r->calls) {
            grew |= hand_on(r, &r->inputs, *call);
            grew |= hand_on(r, &r->outputs, *call);
        }
    }
    for (uint32_t i = 0; i < r->body->inputs.count; i++)
        if (r->parameters[i].varies && !r->parameters[i].is_copied)
            add_piece(r, &r->inputs, (struct piece){i, 0, r->body->inputs.items[i], NULL});
    return r->inputs.count + r->outputs.count <= MAX_PIECES;
}

/* Copying takes every piece, even those that this call would not have used. */
static bool pieces_fit(const struct replay *r, struct ir_node **args)
{
    for (uint32_t i = 0; i < r->body->inputs.count; i++)
        if (r->parameters[i].is_copied && room_at(args[i]) &&
            room_at(args[i]) < (int64_t)r->parameters[i].size_bytes)
            return false;
    for (uint32_t side = 0; side < 2; side++)
        LIST_EACH (struct piece, piece, *(side ? &r->outputs : &r->inputs))
            if (piece->offset_bytes < 0)
                return false;
    return true;
}

static bool can_replay(struct replay *r)
{
    if (!classify_parameters(r) || !find_pieces(r) || !are_apart(r, r->args, true) ||
        !pieces_fit(r, r->args))
        return false;
    LIST_EACH (struct ir_node *, call, r->calls)
        if (!are_apart(r, (*call)->args + 1, false) || !pieces_fit(r, (*call)->args + 1))
            return false;
    LIST_EACH (struct ir_node *, output, r->body->outputs)
        if ((*output)->type == IR_PTR && is_private(r, *output))
            return false;
    return true;
}

/* ---- Which loops need not be replayed. ---- */

static bool holds_a_call(const struct replay *r, const struct ir_node *loop)
{
    LIST_EACH (struct ir_node *, call, r->calls)
        if (ir_is_inside(*call, loop))
            return true;
    return false;
}

/* Any other pointer would lose its array by passing through memory. */
static bool is_loaded(const struct ir_node *pointer, bool *seen)
{
    if (seen[pointer->id] || pointer->op == IR_LOAD || pointer->op <= IR_UNDEF)
        return true;
    seen[pointer->id] = true;
    if (pointer->op == IR_ADD)
        return is_loaded(pointer->args[0], seen);
    return (pointer->op == IR_MU || pointer->op == IR_SELECT) &&
           is_loaded(pointer->args[pointer->arg_count - 2], seen) &&
           is_loaded(pointer->args[pointer->arg_count - 1], seen);
}

static bool can_keep(const struct replay *r, const struct ir_node *loop, const ir_nodes *leavings)
{
    IR_EACH_DEEP (node, loop)
        if (ir_is_write(node) || node->op == IR_LOCAL ||
            (node->op == IR_CALL && node->effect != IR_EFFECT_NONE &&
             node->effect != IR_EFFECT_ERRNO))
            return false;
    LIST_EACH (struct ir_node *, value, *leavings)
        if (((*value)->type == IR_PTR && !is_loaded(*value, IR_TABLE(r->body, bool))) ||
            ((*value)->op == IR_EXIT && (*value)->parent != loop))
            return false;
    return !holds_a_call(r, loop);
}

static void choose_kept(struct replay *r)
{
    const struct ir_node *last_call = r->calls.items[r->calls.count - 1];
    uint32_t room = MAX_KEPT;
    r->kept = IR_TABLE(r->body, ir_nodes);
    r->keeps = IR_TABLE(r->body, struct piece);
    IR_EACH (loop, r->body->body) {
        if (loop->op != IR_LOOP || !r->rw.live[loop->id] || loop->id > last_call->id)
            continue;
        const bool *is_used = ir_used_after(r->body, loop, r->rw.live);
        ir_nodes leavings = {0};
        IR_EACH_DEEP (node, loop)
            if (is_used[node->id])
                LIST_PUSH(r->body->arena, leavings, node);
        if (leavings.count > room || !can_keep(r, loop, &leavings))
            continue;
        room -= leavings.count;
        r->kept[loop->id] = leavings;
    }
}

/* ---- Stacks. ---- */

static enum ir_scalar stored_type(enum ir_scalar type)
{
    return type == IR_BOOL ? IR_U8 : type;
}

static struct ir_node *slot(struct ir_builder *b, const struct piece *piece, struct ir_node *index)
{
    return ir_binary(
        b, IR_ADD, piece->stack,
        ir_binary_const(b, IR_MUL, ir_convert(b, IR_I64, index), ir_type_bytes(piece->type)));
}

static void put(struct ir_builder *b, const struct piece *piece, struct ir_node *index,
                struct ir_node *value)
{
    value = ir_convert(b, stored_type(piece->type), ir_convert(b, piece->type, value));
    ir_store(b, slot(b, piece, index), value);
}

static struct ir_node *get(struct ir_builder *b, const struct piece *piece, struct ir_node *index)
{
    return ir_convert(b, piece->type, ir_load(b, stored_type(piece->type), slot(b, piece, index)));
}

static struct ir_node *place_of(struct ir_builder *b, const struct piece *piece,
                                struct ir_node **args)
{
    return ir_binary_const(b, IR_ADD, args[piece->argument], piece->offset_bytes);
}

static void put_all(const struct replay *r, const pieces *list, struct ir_node *index,
                    struct ir_node **args)
{
    struct ir_builder *b = r->rw.to;
    LIST_EACH (struct piece, piece, *list)
        put(b, piece, index,
            r->parameters[piece->argument].is_copied
                ? ir_load(b, piece->type, place_of(b, piece, args))
                : args[piece->argument]);
}

/* Returns the call's own value, if it has one. */
static struct ir_node *take_results(const struct replay *r, struct ir_node *index,
                                    struct ir_node **args)
{
    struct ir_builder *b = r->rw.to;
    LIST_EACH (struct piece, piece, r->outputs)
        ir_store(b, place_of(b, piece, args), get(b, piece, index));
    return r->returned.type == IR_VOID ? NULL : get(b, &r->returned, index);
}

static uint32_t bytes_of(const pieces *list)
{
    uint32_t size_bytes = 0;
    LIST_EACH (struct piece, piece, *list)
        size_bytes += ir_type_bytes(piece->type);
    return size_bytes;
}

static void make_stacks(struct replay *r)
{
    struct ir_builder *b = r->rw.to;
    uint32_t results_per_frame = 0;
    LIST_EACH (struct ir_node *, call, r->calls)
        results_per_frame += (*call)->parent == r->body->body ? 1 : RESULTS_PER_LOOP;
    uint32_t result_bytes =
        bytes_of(&r->outputs) + (r->returned.type == IR_VOID ? 0 : ir_type_bytes(r->returned.type));
    r->frames = STACK_BYTES / (4 + bytes_of(&r->inputs) + results_per_frame * result_bytes);
    r->frames = r->frames < MIN_FRAMES ? MIN_FRAMES : r->frames;
    r->frames = r->frames > MAX_FRAMES ? MAX_FRAMES : r->frames;
    r->results = r->frames * results_per_frame;
    LIST_EACH (struct piece, piece, r->inputs)
        piece->stack = ir_local(b, (uint64_t)r->frames * ir_type_bytes(piece->type), "arguments");
    LIST_EACH (struct piece, piece, r->outputs)
        piece->stack = ir_local(b, (uint64_t)r->results * ir_type_bytes(piece->type), "results");
    if (r->returned.type != IR_VOID)
        r->returned.stack =
            ir_local(b, (uint64_t)r->results * ir_type_bytes(r->returned.type), "results");
    r->firsts = ir_local(b, 4 * (uint64_t)r->frames, "first_results");
    IR_EACH (loop, r->body->body)
        LIST_EACH (struct ir_node *, value, r->kept[loop->id]) {
            struct piece *keep = &r->keeps[(*value)->id];
            keep->type = (*value)->op == IR_EXIT ? IR_BOOL : (*value)->type;
            keep->stack = ir_local(b, (uint64_t)r->frames * ir_type_bytes(keep->type), "kept");
        }
}

/* ---- One pass. ---- */

static void push(struct replay *r, struct ir_node *depth, struct ir_node *first_result,
                 struct ir_node **args)
{
    put_all(r, &r->inputs, depth, args);
    put(r->rw.to, &(struct piece){.type = IR_I32, .stack = r->firsts}, depth, first_result);
}

static struct ir_node *replay_call(struct replay *r, const struct ir_node *call)
{
    struct ir_builder *b = r->rw.to;
    struct ir_node **args = ARENA_NEW(r->body->arena, struct ir_node *, call->arg_count);
    for (uint32_t i = 1; i < call->arg_count; i++)
        args[i - 1] = ir_mapped(&r->rw, call->args[i]);
    struct ir_node *outer = b->pred, *index = ir_load(b, IR_I32, r->next_result),
                   *deeper = ir_binary_const(b, IR_ADD, r->depth, 1);
    b->pred = ir_both(b, outer, ir_not(b, ir_binary(b, IR_LT, index, r->result_count)));
    ir_fault_if(b, ir_binary_const(b, IR_EQ, deeper, r->frames), GPULOOP_FAULT_TRAP);
    push(r, deeper, r->result_count, args);
    ir_store(b, r->has_pushed, ir_const(b, IR_I32, 1));
    ir_exit_if(b, NULL);
    b->pred = outer;
    ir_store(b, r->next_result, ir_binary_const(b, IR_ADD, index, 1));
    return take_results(r, index, args);
}

static struct ir_node *has_pushed(const struct replay *r)
{
    struct ir_builder *b = r->rw.to;
    return ir_not(b, ir_binary_const(b, IR_EQ, ir_load(b, IR_I32, r->has_pushed), 0));
}

/* An earlier pass has been beyond the loop exactly if a result has yet to be taken. */
static void run_once(struct replay *r, struct ir_node *loop)
{
    struct ir_builder *b = r->rw.to;
    struct ir_node *outer = b->pred, *index = ir_load(b, IR_I32, r->next_result);
    b->pred = ir_both(b, outer, ir_not(b, ir_binary(b, IR_LT, index, r->result_count)));
    ir_copy(&r->rw, loop);
    LIST_EACH (struct ir_node *, value, r->kept[loop->id]) {
        struct ir_node *copy = ir_mapped(&r->rw, *value);
        put(b, &r->keeps[(*value)->id], r->depth,
            (*value)->op == IR_EXIT ? ir_truth(b, ir_taken(b, copy)) : copy);
    }
    b->pred = outer;
    LIST_EACH (struct ir_node *, value, r->kept[loop->id]) {
        struct ir_node *kept = get(b, &r->keeps[(*value)->id], r->depth);
        r->rw.map[(*value)->id] = (*value)->op == IR_EXIT ? ir_both(b, outer, kept) : kept;
    }
}

static bool replay_node(struct ir_rewriter *rw, struct ir_node *node)
{
    struct replay *r = (struct replay *)rw;
    if (node->op == IR_INPUT) {
        rw->map[node->id] = r->parameters[node->imm].value;
    } else if (ir_index_of(&r->calls, node) >= 0) {
        rw->map[node->id] = replay_call(r, node);
    } else if (node->op == IR_LOOP && holds_a_call(r, node)) {
        ir_copy(rw, node);
        ir_exit_if(rw->to, has_pushed(r));
    } else if (r->kept[node->id].count) {
        run_once(r, node);
    } else if (node->op == IR_TAKEN && r->keeps[node->args[0]->id].stack &&
               !ir_is_inside(node, node->args[0]->parent)) {
        rw->map[node->id] = ir_mapped(rw, node->args[0]);
    } else {
        return false;
    }
    return true;
}

static struct ir_node **receive(struct replay *r)
{
    struct ir_builder *b = r->rw.to;
    struct ir_node **values = ARENA_NEW(r->body->arena, struct ir_node *, r->body->inputs.count);
    for (uint32_t i = 0; i < r->body->inputs.count; i++)
        values[i] = r->parameters[i].is_copied ? ir_local(b, r->parameters[i].size_bytes, NULL)
                                               : r->args[i];
    LIST_EACH (struct piece, piece, r->inputs)
        if (r->parameters[piece->argument].is_copied)
            ir_store(b, place_of(b, piece, values), get(b, piece, r->depth));
        else
            values[piece->argument] = get(b, piece, r->depth);
    for (uint32_t i = 0; i < r->body->inputs.count; i++)
        r->parameters[i].value = values[i];
    return values;
}

/* A loop of one trip, so that a call can leave it. Its results replace those of its own calls. */
static void emit_pass(struct replay *r, struct ir_node *first_result)
{
    struct ir_builder *b = r->rw.to;
    r->next_result = ir_local(b, 4, "next_result");
    r->has_pushed = ir_local(b, 4, "has_pushed");
    ir_store(b, r->next_result, first_result);
    ir_store(b, r->has_pushed, ir_const(b, IR_I32, 0));
    ir_open_loop(b, NULL, ir_const(b, IR_I64, 1));
    struct ir_node **values = receive(r);
    ir_rewrite_nodes(&r->rw, r->body->body->first, NULL);
    ir_fault_if(b, ir_binary_const(b, IR_EQ, first_result, r->results), GPULOOP_FAULT_TRAP);
    put_all(r, &r->outputs, first_result, values);
    if (r->returned.type != IR_VOID)
        put(b, &r->returned, first_result, ir_mapped(&r->rw, r->body->outputs.items[0]));
    ir_close_loop(b);
}

bool transform_replay(struct ir_builder *b, struct ir_function *callee, struct ir_node **args,
                      struct ir_node **result)
{
    struct ir_function *body = transform_flatten(callee);
    struct replay r = {.rw = ir_rewriter(body, b, replay_node),
                       .callee = callee,
                       .body = body,
                       .args = args,
                       .parameters = ARENA_NEW(body->arena, struct parameter, body->inputs.count),
                       .returned.type =
                           body->outputs.count ? body->outputs.items[0]->type : IR_VOID};
    if (!can_replay(&r))
        return false;
    struct ir_node *zero = ir_const(b, IR_I32, 0);
    choose_kept(&r);
    make_stacks(&r);
    push(&r, zero, zero, args);

    ir_open_loop(b, NULL, NULL);
    r.depth = ir_mu(b, zero, "depth");
    r.result_count = ir_mu(b, zero, "result_count");
    struct ir_node *first_result =
        get(b, &(struct piece){.type = IR_I32, .stack = r.firsts}, r.depth);
    emit_pass(&r, first_result);
    struct ir_node *pushed = has_pushed(&r);
    ir_exit_if(b, ir_both(b, ir_not(b, pushed), ir_binary_const(b, IR_EQ, r.depth, 0)));
    r.depth->args[1] = ir_binary(
        b, IR_ADD, r.depth, ir_select(b, pushed, ir_const(b, IR_I32, 1), ir_const(b, IR_I32, -1)));
    r.result_count->args[1] =
        ir_select(b, pushed, r.result_count, ir_binary_const(b, IR_ADD, first_result, 1));
    ir_close_loop(b);
    *result = take_results(&r, zero, args);
    return true;
}
