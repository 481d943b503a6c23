/* A nest's memory accesses, grouped into arrays, with their subscripts. Locals are left out. */
#ifndef GPULOOP_ANALYSIS_ACCESS_H
#define GPULOOP_ANALYSIS_ACCESS_H

#include "plugin/analysis/poly.h"

enum { ACCESS_MAX_DIMS = 6, ACCESS_MAX_DEPTH = 12 };

struct access {
    struct ir_node *node;
    struct array *array;
    uint32_t size_bytes;
    /* Bytes from the root: regular + irregular. `regular` is affine in the counters. */
    const struct poly *offset, *regular, *irregular;
    bool is_affine; /* nothing is irregular, and the guard can check the needs */
    /* For a written array: `regular` is the sum of these times the array's strides. */
    const struct poly *subscripts[ACCESS_MAX_DIMS];
};

struct array {
    struct ir_node *root;
    uint32_t part, index;
    const char *name; /* or null */
    LIST(struct access *) accesses;
    bool is_read, is_written, is_wild, is_irregular, is_atomic;
    bool is_list; /* of updates: see transform_scatter */
    /* Delinearisation, for a written array. Dimension 0 counts bytes. Equal addresses have equal
     * subscripts, provided that no dimension spans more than the next one's stride. */
    uint32_t dims;
    const struct poly *strides[ACCESS_MAX_DIMS];
};

struct accesses {
    const struct ir_function *function;
    struct polys *polys;
    LIST(struct array *) arrays;
    struct access **of; /* by node; null for a local's */
};

struct accesses *accesses_find(const struct ir_function *nest);

/* Only run-time claims can show that its iterations are independent. */
bool array_must_claim(const struct array *array);
/* Sets `part` so that pieces of a written array that lie an unknown or great distance apart, such
 * as the halves of a double buffer, become arrays of their own, which the guard then checks for
 * overlap. Returns whether it found any; the accesses must then be found again. */
bool accesses_split(const struct accesses *accesses);
/* A bit for the depth of each loop that `node` may change with, going by addresses, not data. */
uint32_t access_variance(const struct ir_node *node);

/* Fills in dims, strides and subscripts. */
void delinearise(struct polys *polys, struct array *array);

/* An affine test that holds wherever an access runs: `value` >= 0, == 0 or != 0. */
struct access_test {
    const struct poly *value;
    enum { ACCESS_AT_LEAST_ZERO, ACCESS_ZERO, ACCESS_NONZERO } kind;
};
typedef LIST(struct access_test) access_tests;

/* From the bounds of the loops around `node` and from its predicates. */
access_tests access_domain(struct polys *polys, const struct ir_node *node);

#endif
