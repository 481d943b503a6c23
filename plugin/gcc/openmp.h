/* OpenMP constructs, which GCC outlines long before the main pass sees them. An early pass gives
 * each a serial copy behind a marker,
 *
 *     if (marker(its kind)) { the loops without their directives } else { the construct }
 *
 * so that the copy can be lifted like any loop. The guard goes in front of the construct, and the
 * copy is then deleted. */
#ifndef GPULOOP_GCC_OPENMP_H
#define GPULOOP_GCC_OPENMP_H

#include "plugin/gcc/gcc.h"

/* The callback for PLUGIN_PRE_GENERICIZE. */
void note_openmp_loops(void *function, void *);
/* To run before "omplower". */
opt_pass *make_openmp_pass();

enum marker_kind {
    MARKER_SIMD,
    MARKER_PARALLEL,
    /* A `for` or `single` whose parallel block is a caller's. Its copy is right only where that
     * block's copy leads to it. */
    MARKER_ORPHAN
};

bool is_serial_marker(tree function);
marker_kind kind_of_marker(const gimple *marker);
/* If `block` ends by testing a marker, its two ways on. */
bool find_serial_copy(basic_block block, edge *to_copy, edge *to_construct);
/* Makes every marker in cfun false; returns whether there was one. */
bool drop_serial_copies();

#endif
