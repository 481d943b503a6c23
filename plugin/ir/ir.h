/* The loop IR: predicated SSA.
 *
 * A function is a tree of loops, and a loop is a flat list of nodes. There are no branches: a node
 * runs if its predicate holds, and its value is unspecified otherwise. Joins are SELECTs, values
 * carried round a loop are MUs, and EXIT leaves the loop. After a loop, each of its nodes keeps the
 * value that it last had.
 *
 *     for (i = 0; i < n; i++)          loop {
 *         if (a[i] < 0)                    i = mu 0, next
 *             a[i] = 0;                    exit                if !(i < n)
 *                                          x = load a + 4 * i
 *                                          store a + 4 * i, 0  if x < 0
 *                                          next = i + 1 }
 *
 * So slicing, distribution and reduction matching are plain data flow. Pointers are host addresses
 * everywhere, kernels included. Passes never edit a function; they write a new one (rewrite.h).
 * Everything lives in the function's arena and holds no GCC tree, only numbered handles. */
#ifndef GPULOOP_IR_IR_H
#define GPULOOP_IR_IR_H

#include "plugin/ir/arena.h"

#include <stdbool.h>

enum ir_scalar {
    IR_VOID,
    IR_BOOL,
    IR_I8,
    IR_U8,
    IR_I16,
    IR_U16,
    IR_I32,
    IR_U32,
    IR_I64,
    IR_U64,
    IR_PTR,
    IR_F32,
    IR_F64
};

enum ir_op {
    /* Leaves, which stand outside every loop. */
    IR_CONST, /* `imm`: an integer extended as its type says, or a float's bits */
    IR_UNDEF,
    IR_INPUT,  /* argument number `imm` */
    IR_SYMBOL, /* the address of `symbol` */
    /* Functions of their operands. Signed overflow is as in C. */
    IR_ADD, /* also a pointer plus an I64 */
    IR_SUB,
    IR_MUL,
    IR_DIV, /* integer DIV and REM may trap, unless `imm` is IR_NEVER_TRAPS */
    IR_REM,
    IR_NEG,
    IR_ABS,
    IR_MIN,
    IR_MAX,
    IR_AND,
    IR_OR,
    IR_XOR,
    IR_SHL,
    IR_SHR,
    IR_EQ,
    IR_LT,
    IR_LE, /* floating point only */
    IR_CONVERT,
    IR_BITCAST,
    IR_SELECT,
    IR_NOT,
    IR_BOTH,   /* &&, always nested to the left */
    IR_EITHER, /* || */
    IR_MATH,   /* the device's version of `symbol` */
    IR_PEEK,   /* before a nest, if args[1]: the cell at args[0], which it writes if `imm` */
    /* Memory and effects. */
    IR_LOCAL,    /* the address of `object_bytes` fresh bytes */
    IR_LOAD,     /* `imm` tells the fields of one struct apart */
    IR_STORE,    /* args: address, value; `imm` may be IR_LAST_ONLY or IR_LISTED */
    IR_ATOMIC,   /* *args[0] = *args[0] op args[1], for the ir_op in `imm` */
    IR_CALL,     /* args: function, arguments; aggregates and their results go by address */
    IR_UNLIKELY, /* args[0], on which a path leads to an error exit */
    IR_FAULT, /* kernels only: give up, so that the host does the work; `imm` is a gpuloop_fault */
    IR_TERM,  /* kernels only: args[0] is term number `imm` of the ordered reduction `part` */
    /* Structure. */
    IR_LOOP,    /* a counted loop has its trip count as an operand: an I64, at least 0 */
    IR_COUNTER, /* a counted loop's iteration, from 0 */
    IR_MU,      /* args[0] at first, then the last iteration's args[1] */
    IR_EXIT,
    IR_TAKEN /* after a loop: whether it was left by the EXIT args[0] */
};

enum {
    IR_NEVER_TRAPS = 1,
    IR_LAST_ONLY = 1,   /* only a nest's last iteration makes this store */
    IR_LISTED = 2,      /* this store has a place of its own in the list of updates */
    IR_ZERO_TEST = 1,   /* in a FAULT's `part`: it is fmin's or fmax's, for opposite zeros */
    IR_HOST_SAFE = 2,   /* likewise: the host touches there only what the analysis has seen */
    IR_FRAMES_TEST = 3, /* likewise: so it does, but a kernel has run out of frames for recursion */
    IR_RARE_PATH = 4,   /* likewise: an IR_UNLIKELY held, and what follows from that is not there */
    IR_GRID = 1,        /* in a LOOP's `imm`: its iterations are work-items */
    IR_OUTERMOST = 2,   /* likewise: it was the nest's outermost loop, before any interchange */
    IR_UNROLLED = 4, /* likewise, in host code: GCC is to unroll it, up to IR_MAX_UNROLLED_TRIPS */
    IR_MAX_UNROLLED_TRIPS = 16,
    IR_MAX_NODES = 40000 /* passes that multiply code stop at this size */
};

/* The most that a call may do. */
enum ir_effect {
    IR_EFFECT_ANY,
    IR_EFFECT_NONE,
    IR_EFFECT_ERRNO,
    IR_EFFECT_OUTPUT, /* prints its scalar arguments */
    IR_EFFECT_READ,   /* reads memory too */
    IR_EFFECT_COPY,   /* memcpy, in elements of `imm` bytes */
    IR_EFFECT_FILL    /* memset, likewise */
};

enum ir_symbol_kind {
    IR_SYMBOL_USER,     /* the program's own: see `handle` */
    IR_SYMBOL_DATA,     /* generated: constant `bytes`, or writable zeros without them */
    IR_SYMBOL_FUNCTION, /* generated: `function` */
    IR_SYMBOL_LIBRARY   /* the C library's function `name` */
};

struct ir_symbol {
    enum ir_symbol_kind kind;
    const char *name;
    uint32_t handle;
    uint64_t size_bytes; /* 0 if unknown */
    const unsigned char *bytes;
    bool is_optional; /* its address is null if the program lacks it */
    bool is_thread_local, is_constant;
    const struct math_function *math;
    struct ir_function *function; /* a callee's body, once `lift` has run; null if it has none */
    void (*lift)(struct ir_symbol *symbol);
    bool is_library;        /* the system's, and blind to OpenMP */
    const char *why_opaque; /* completes "calls f, ..." */
};

struct ir_place {
    const char *file;
    uint32_t line;
};

struct ir_node {
    enum ir_op op;
    enum ir_scalar type;
    uint32_t id; /* below the function's node_count; effects are numbered in program order */
    uint32_t arg_count;
    struct ir_node **args;
    struct ir_node *pred;   /* within one iteration of `parent`; null for always */
    struct ir_node *parent; /* a LOOP; the function's body is one too */
    struct ir_node *next;
    int64_t imm;
    uint64_t object_bytes; /* for the address of a whole variable: its size */
    struct ir_symbol *symbol;
    enum ir_effect effect;
    uint32_t handle; /* GCC's: an access's alias type, a call's signature, a loop's identity */
    /* The planner's mark, which copies keep: an access's part of its array, a MU's or TERM's
     * reduction (from 1), or a loop's depth in the source. */
    uint32_t part;
    /* The user's promise: 1 for a LOAD of what never changes; a CALL has a bit for each argument
     * that points to such. */
    uint32_t unchanged;
    const char *name; /* the user's, or null */
    struct ir_place place;
    /* Loops only. */
    struct ir_node *first, *last, *counter;
    uint32_t depth;
    uint32_t controls; /* loop_control bits; a call has those of OpenMP */
};

typedef LIST(struct ir_node *) ir_nodes;

struct ir_function {
    struct arena *arena;
    const char *name;
    struct ir_node *body;
    uint32_t node_count;
    LIST(enum ir_scalar) inputs;
    uint32_t restricted_inputs; /* this many of the last are `restrict` */
    ir_nodes outputs;
    ir_nodes assumptions; /* nests only: booleans that the guard must find true */
    bool speculates;      /* computes values that the original might not, so overflow must wrap */
    bool returns_by_address; /* through its first input */
    bool needs_team;    /* has OpenMP directives of its caller's team, read as by a team of one */
    bool is_small;      /* worth inlining into its one caller */
    bool keeps_selects; /* GCC is not to make branches of them, which could not be predicted */
    bool wants_vectors; /* GCC is to vectorise it as at -O3, if it vectorises at all */
};

struct ir_function *ir_function_new(struct arena *arena, const char *name);

/* A table with one zeroed entry for each of a function's nodes. */
#define IR_TABLE(function, type) ARENA_NEW((function)->arena, type, (function)->node_count)

uint32_t ir_type_bytes(enum ir_scalar type);
bool ir_type_is_float(enum ir_scalar type);
bool ir_type_is_signed(enum ir_scalar type);
bool ir_type_is_integer(enum ir_scalar type); /* neither BOOL nor PTR */
enum ir_scalar ir_integer_type(uint32_t size_bytes, bool is_signed);
/* An integer type's range, cut to that of int64_t. */
int64_t ir_type_min(enum ir_scalar type);
int64_t ir_type_max(enum ir_scalar type);
/* `value` cut to the type's width and extended again. */
int64_t ir_wrap(enum ir_scalar type, int64_t value);

bool ir_is_const(const struct ir_node *node, int64_t value);
double ir_float_value(const struct ir_node *constant);
/* Its value depends on its operands alone, and computing it early does no harm. */
bool ir_is_pure(const struct ir_node *node);
bool ir_is_access(const struct ir_node *node);
bool ir_is_write(const struct ir_node *node);
/* The type of what a LOAD, STORE or ATOMIC moves. */
enum ir_scalar ir_access_type(const struct ir_node *access);
/* A counted loop's trip count, or null. */
struct ir_node *ir_loop_count(const struct ir_node *loop);
/* At any depth; a loop is not inside itself. */
bool ir_is_inside(const struct ir_node *node, const struct ir_node *loop);
/* Of its own, not an inner loop's. */
bool ir_has_exit(const struct ir_node *loop);
bool ir_contains(const struct ir_node *loop, enum ir_op op);
/* The body of the function that a CALL names, or null. */
struct ir_function *ir_callee(const struct ir_node *call);
/* Follows pointer additions back to the pointer that they start from. */
struct ir_node *ir_base(struct ir_node *address);
/* The same through constant additions only, whose sum goes to `offset_bytes`. */
struct ir_node *ir_constant_base(struct ir_node *address, int64_t *offset_bytes);

/* The node after this one in program order, at any depth within `loop`. */
struct ir_node *ir_following(const struct ir_node *node, const struct ir_node *loop);
#define IR_EACH(node, loop) for (struct ir_node *node = (loop)->first; node; node = node->next)
#define IR_EACH_DEEP(node, loop)                                                                   \
    for (struct ir_node *node = (loop)->first; node; node = ir_following(node, loop))

/* Where `node` stands in `nodes`, or -1. */
int32_t ir_index_of(const ir_nodes *nodes, const struct ir_node *node);
/* The same, adding it if it is missing. */
uint32_t ir_intern(struct arena *arena, ir_nodes *nodes, struct ir_node *node);

/* Readable text without addresses, so that dumps diff cleanly. */
const char *ir_print(const struct ir_function *function);
/* Null if the function is well formed, else what is wrong with it. */
const char *ir_verify(const struct ir_function *function);

#endif
