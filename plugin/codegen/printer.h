/* The state of printing one kernel as OpenCL C, shared by names.c (identifiers and arguments),
 * layout.c (what gets a variable, and where), expression.c, statement.c and the frames around the
 * loops (frame.h). */
#ifndef GPULOOP_CODEGEN_PRINTER_H
#define GPULOOP_CODEGEN_PRINTER_H

#include "plugin/codegen/nest.h"

/* How one node is printed. */
struct layout {
    uint32_t uses;
    uint32_t position, last_use; /* in program order */
    uint32_t epoch;              /* how many effects precede it */
    uint32_t nesting;            /* within its statement's expression */
    const struct ir_node *home;  /* the statement that it is part of; itself if it is one */
    const struct ir_node *scope; /* the innermost loop around it and all its uses */
    bool is_declared_early;      /* at the top of `scope`, since a use is outside its block */
    const char *name;
};

struct parameter {
    struct gpuloop_arg arg;
    const char *name, *declaration;
};

struct typed_pointer {
    const struct array *array;
    enum ir_scalar type;
    const char *name;
};

/* Helper functions that the source must define. */
enum helper {
    HELPER_MISS = 1,
    HELPER_CLAIM = 2,
    HELPER_POLL = 4,
    HELPER_LONG_ATOMICS = 8,
    HELPER_PUNNING = 16,
    HELPER_GROUP = 32,
    HELPER_DIVIDE_FLOAT = 64,
    HELPER_DIVIDE_DOUBLE = 128
};

struct printer {
    struct arena *arena;
    struct nest *nest;
    const struct kernel *kernel;
    struct layout *layouts;
    LIST(const char *) names;
    LIST(struct parameter) parameters;
    LIST(struct typed_pointer) pointers;
    const char *positions[ACCESS_MAX_DEPTH + 1]; /* by depth: this work-item's place in the grid */
    struct text prologue, body;
    uint32_t indent;
    uint32_t *helpers;
    const struct ir_node *known_inside; /* a grid loop whose position needs no test */
    uint32_t copies;                    /* of the loops so far, each with a label of its own */
    bool *is_pinned;                    /* by node, or null: it must have a variable */
    const char **gathered;              /* by node, or null: what a load reads instead */
    bool survives_garbage;
    bool is_never_clipped; /* it is for the plain variant only */
    bool shares_stores;    /* work-items read each other's, after a barrier */
    bool unrolls_fully;    /* its loops are short, and their counts become constants */
    bool is_specialised, takes_any_group;
    bool uses_done; /* the label that a work-item goes to when it gives up */
};

/* A string in the arena of the printer `p`. */
#define FORMAT(...) arena_printf(p->arena, __VA_ARGS__)

/* names.c */
const char *print_type(enum ir_scalar type);
/* The user's name where OpenCL C allows it, made unique. */
const char *print_fresh_name(struct printer *p, const char *wanted);
const char *print_name(struct printer *p, const struct ir_node *node);
/* The name of a kernel argument, adding it on first use. */
const char *print_argument(struct printer *p, enum gpuloop_arg_kind kind, uint32_t index,
                           const char *wanted);
/* A pointer to the array's root, as elements of `type`. */
const char *print_pointer(struct printer *p, const struct array *array, enum ir_scalar type);
/* `type` as named in a pointer, which may alias where `is_punned`. */
const char *print_pointee(struct printer *p, enum ir_scalar type, bool is_punned);
const char *print_from_bits(struct printer *p, enum ir_scalar type, const char *bits);
const char *print_to_bits(struct printer *p, enum ir_scalar type, const char *value);

/* layout.c */
void layout_kernel(struct printer *p);
/* Whether it comes from before the nest. Null, as a predicate that always holds, does too. */
bool layout_is_invariant(const struct ir_node *node);
bool layout_is_statement(const struct printer *p, const struct ir_node *node);

/* expression.c. An operand is safe beside any operator; a value has no outer parentheses. */
const char *print_operand(struct printer *p, const struct ir_node *node);
const char *print_value(struct printer *p, const struct ir_node *node);
/* What the node computes, even if it has a variable. */
const char *print_definition(struct printer *p, const struct ir_node *node);
/* An access's element as an lvalue. A checked one needs its offset in `at`. */
const char *print_element(struct printer *p, const struct ir_node *access, const char *at);
/* An access's offset in bytes from its array's root. */
const char *print_offset(struct printer *p, const struct access *access);
/* The one type that a LOCAL is accessed as, or VOID. */
enum ir_scalar print_local_type(const struct printer *p, const struct ir_node *local);

/* statement.c */
void print_line(struct printer *p, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The kernel's loops. The outermost one's MUs must be declared already. */
void print_loops(struct printer *p);
bool print_claims(const struct printer *p, const struct array *array);
/* Whether a work-item may carry on after a fault, and report it at its end. */
bool print_survives_garbage(const struct printer *p);
/* What goes before a store: a temporary is needed only if another array may be the same. */
const char *print_store_condition(const struct printer *p, const struct ir_node *store);
/* An affine load that the original may not make: 0 outside its array's window. Counters must be
 * long, since nothing bounds the subscript. */
const char *print_load_in_window(struct printer *p, const struct access *access);
/* A grid loop's counter in this work-item, and what it must stay under. */
const char *print_position(struct printer *p, const struct ir_node *loop);
const char *print_limit(struct printer *p, const struct ir_node *loop);
/* The parts of a loop's body, for frames that open the loop themselves. */
void print_early_declaration(struct printer *p, const struct ir_node *node);
/* Closes and opens blocks to go from under the predicate `open` to under `wanted`. */
void print_enter(struct printer *p, const struct ir_node *open, const struct ir_node *wanted);
void print_statement(struct printer *p, const struct ir_node *node);
void print_carried(struct printer *p, const struct ir_node *loop);

/* combine.c: reductions and scans. */
enum { KERNEL_GROUP = 256 };
/* The size of a REDUCE kernel's work-groups, whose partial results share local memory. */
uint32_t combine_group_size(const struct nest *nest);
bool combine_is_needed(const struct nest *nest);
uint32_t combine_partial_bytes(const struct nest *nest);
/* The type of a partial result and the function that joins two. */
void print_combine_helpers(struct printer *p, struct text *source);
/* Declares `name` as a partial result that changes nothing. */
void print_neutral_partial(struct printer *p, const char *name);
/* Joins the work-group's `gl_mine` into gl_shared[0]. */
void print_group_combine(struct printer *p);
/* The body of the kernel that joins the groups' partial results and delivers them. */
void print_final_combine(struct printer *p, uint32_t scratch, gpuloop_ref groups);
/* An inclusive scan of `value` over the work-group, into gl_sums. */
void print_group_scan(struct printer *p, const char *value);

#endif
