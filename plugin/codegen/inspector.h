/* Builds the helpers that look ahead for threads. Each is the part of the kernels that its checks
 * need. It stops at the first check that fails, and uses only values that the original would have.
 */
#ifndef GPULOOP_CODEGEN_INSPECTOR_H
#define GPULOOP_CODEGEN_INSPECTOR_H

#include "plugin/codegen/share.h"

/* ---- checks.c ---- */

struct checks {
    ir_nodes nodes;         /* loads and faults */
    ir_nodes variables;     /* the roots of whole variables, beyond which C allows no access */
    uint32_t written_count; /* of arrays and cells */
};

struct checks checks_new(const struct nest *nest);
/* Whether `node` is a fault past which the original does what the analysis has not seen. */
bool check_is_blind(const struct nest *nest, const struct ir_node *node);
/* Adds `node` if it is a read that may meet a write. */
void checks_add_read(const struct nest *nest, struct checks *checks, struct ir_node *node);
/* An inspector has a kernel's frames for recursion, and may run out of them. */
void checks_add_frames_tests(const struct ir_function *function, struct checks *checks);
ir_nodes checks_roots(const struct ir_function *function, const struct checks *checks);
/* Whether a slice can be computed before any iteration has run. */
bool checks_need_only_inputs(const struct nest *nest, const bool *slice, bool may_read_own);
/* A guess at a slice's operations. */
double checks_work(const struct ir_function *function, const bool *slice);

/* ---- inspector.c ---- */

enum { INSPECTOR_MAX_WRITTEN = 16 };

struct inspector {
    struct twin twin;
    bool *is_checked;        /* by node: the loads and faults */
    ir_nodes written;        /* the start and the size of each written array */
    ir_nodes *failures;      /* the exits by which the loop in hand fails; null outside loops */
    struct ir_node *passed;  /* the checks outside loops, so far */
    struct ir_node *order;   /* the address of the gpuloop_order; null unless it performs */
    struct ir_node *stores;  /* whether that was to perform */
    const struct walk *walk; /* while only that is being copied */
    struct ir_node *walked;  /* a byte for each walk, set once it has been made */
    uint32_t walks;
    bool searches;           /* it holds a binary search */
    struct ir_node *reached; /* the iteration in hand */
};

/* Gives the address that follows those of what is written. */
struct ir_node *inspector_open(struct inspector *s, const struct nest *nest, const char *name,
                               uint32_t written_count);
/* Adds a pass over the twin's iterations, which runs if the earlier ones have passed. */
void inspector_add_pass(struct inspector *s, const struct checks *checks, const bool *slice);
/* Null if it is not well formed. */
struct ir_function *inspector_close(struct inspector *s);

#endif
