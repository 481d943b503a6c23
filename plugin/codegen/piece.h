/* A kernel cut into pieces, for frames in which a group's work-items share the work of its points.
 *
 * The spine is the in-kernel loops that the frame opens itself. What stands before, between and
 * after them makes the runs. Each piece is printed as a block for one point of the grid. It
 * computes again what follows from the counters alone, and is handed whatever else it needs from
 * other pieces, through places that the frame provides. No piece jumps, since the others would
 * wait for it at a barrier, so every access must be in bounds without a check. */
#ifndef GPULOOP_CODEGEN_PIECE_H
#define GPULOOP_CODEGEN_PIECE_H

#include "plugin/codegen/frame.h"

enum {
    PIECE_NONE,   /* nodes that follow from the counters */
    PIECE_STAGED, /* loads that the frame makes itself */
    PIECE_MAX_SPINE = 8
};

/* The run before the spine's loop `index`, and that loop's two halves. */
static inline uint32_t piece_run(uint32_t index)
{
    return 3 * index + 2;
}

static inline uint32_t piece_early(uint32_t index)
{
    return 3 * index + 3;
}

static inline uint32_t piece_late(uint32_t index)
{
    return 3 * index + 4;
}

struct pieces {
    struct printer *p;
    ir_nodes spine;
    uint32_t
        *piece_of; /* by node; a spine loop's nodes start as early, and the frame may move them */
    uint32_t *wanted_by; /* by node: a bit for each piece that uses it and does not own it */
    ir_nodes handed;     /* the spine's MUs, and the values that pass between pieces */
    const char **places; /* by node: where a handed value is kept, as an lvalue */
};

/* The loops directly in the innermost grid loop that could be a spine. False if the kernel cannot
 * be cut at all. */
bool pieces_find_spine(struct printer *p, ir_nodes *spine);
struct pieces pieces_cut(struct printer *p, ir_nodes spine);
/* Finds what is handed on and lays the kernel out. False if a spine loop leaves more than MUs. */
bool pieces_connect(struct pieces *c);

/* Whether the node, which may be null, follows from the counters and invariants alone. */
bool pieces_derive(const struct pieces *c, const struct ir_node *node);
/* Whether the kernel stores to the array. */
bool pieces_write_to(const struct printer *p, const struct array *array);
/* What the place of a handed node holds. */
enum ir_scalar pieces_stored_type(const struct ir_node *node);
/* Whether all the grid's points exist, and give `loop` the same number of steps. */
bool pieces_are_uniform(const struct pieces *c, const struct ir_node *loop);

/* The first and last statements of the kernel. */
void pieces_begin(const struct pieces *c);
void pieces_end(const struct pieces *c);
/* Declares the grid's counters, at the printer's positions. */
void pieces_print_counters(const struct pieces *c, const char *type);
/* The same, with what the piece derives from them and from its spine loop's counter, which must
 * have been declared. Returns the condition on which the point exists. */
const char *pieces_print_point(const struct pieces *c, uint32_t piece);
/* The piece's statements, between its imports and its exports. */
void pieces_print_work(const struct pieces *c, uint32_t piece);
/* The steps that a spine loop makes: in the run before it, in its early half if they follow from
 * the counters, and anywhere if they are uniform. */
const char *pieces_print_steps(const struct pieces *c, const struct ir_node *loop);

#endif
