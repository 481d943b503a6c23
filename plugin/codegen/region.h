/* The portable half's front door: from a lifted region to the functions that offload it. */
#ifndef GPULOOP_CODEGEN_REGION_H
#define GPULOOP_CODEGEN_REGION_H

#include "plugin/analysis/obstacle.h"
#include "plugin/codegen/objects.h"
#include "plugin/ir/build.h"
#include "runtime/abi.h"

struct region_options {
    const char *function;
    struct ir_place place;
    enum gpuloop_fp fp;            /* of the whole region */
    enum gpuloop_fp default_fp;    /* of a loop that asks for none */
    bool contracted, reassociated; /* by the build's own options */
    bool has_bytewise_io;
    uint32_t vector_bytes;
    size_t arena_limit_bytes; /* once the arena has grown to this, no more nests are planned */
    struct text *trace;       /* receives each stage's IR, unless null */
};

extern const char region_over_budget[];

/* What became of one source loop. */
struct verdict {
    uint32_t loop; /* its handle */
    uint32_t line;
    bool offloaded;
    const char *remark;
    const char *obstacle; /* if it is no nest, and large enough for that to matter */
};

/* A loop that the driver hands to the runtime as a whole. */
struct nest;

/* A callee that holds nests and is not inlined, as a recursive one is not. It gets a driver of its
 * own, which shares the region's run. */
struct routine {
    const struct ir_function *callee;
    struct ir_function *host;
};

struct region {
    struct region_options options;
    struct ir_function *host; /* the lifted code, with calls inlined */
    LIST(struct routine) routines;
    LIST(struct nest *) nests;
    LIST(struct verdict) verdicts;
    uint32_t parallel_nests;
    bool is_threaded; /* the original runs some nest under OpenMP */
    /* Why the loops around those nests cannot be part of a region; null if they can. */
    const char *obstacle;
};

/* `lifted` has the live values as inputs; its outputs are the number of the exit taken, from 0,
 * and the values used afterwards. The result is worth a guard if it has parallel nests and no
 * obstacle. */
struct region *region_plan(struct ir_function *lifted, const struct region_options *options);

/* The number of the routine that `node` calls, or -1. */
int32_t region_routine_of(const struct region *region, const struct ir_node *node);

/* What would make a region with parallel nests faster, or "". */
const char *region_advice(const struct region *region);

/* Both take the region's inputs. The guard says whether to call the driver. The driver also takes
 * the address of 8 bytes for each output after the first, and returns 0 to have the original run,
 * else 1 plus the exit's number. */
struct region_code {
    struct ir_symbol *guard, *driver;
    LIST(const char *) sources; /* the OpenCL C of each parallel nest and each of its schedules, */
    LIST(const char *) source_names; /* and the nest's line, followed by the schedule's name */
};

/* What is known of each of a region's inputs. */
struct region_inputs {
    const bool *dead; /* nothing afterwards reads what it points to */
    const object_set *objects;
};

struct region_code region_generate(struct region *region, struct region_inputs inputs,
                                   struct ir_symbol *connect);

/* The function through which an object's drivers find the runtime, at `path` as a last resort. */
struct ir_symbol *region_connector(struct arena *arena, const char *path);

/* Calls that, and gives the runtime's table of calls, or null. A null `work` insists on it. */
struct ir_node *region_connect(struct ir_builder *b, struct ir_symbol *connector,
                               struct ir_node *site, struct ir_node *work, bool is_guessed);

#endif
