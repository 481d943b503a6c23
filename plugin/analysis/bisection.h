/*      while (lo < hi) {
 *          middle = (lo + hi) / 2;
 *          if (table[middle] < key) lo = middle + 1; else hi = middle;
 *      }
 *
 * Whatever the data, `middle` stays between the first values of `lo` and `hi`. */
#ifndef GPULOOP_ANALYSIS_BISECTION_H
#define GPULOOP_ANALYSIS_BISECTION_H

#include "plugin/ir/ir.h"

/* The loop goes on while hi - lo is at least this. */
enum bisection_gap { BISECTION_MAY_MEET, BISECTION_APART, BISECTION_ONE_BETWEEN };

/* It holds provided that nothing wraps: that the ends are far inside their type, and that unsigned
 * ones start in order. */
struct bisection {
    struct ir_node *lo, *hi, *middle; /* the last is null if the loop is no bisection */
    const struct ir_node *exit;
    enum bisection_gap gap;
};

struct bisection bisection_find(const struct ir_node *loop);

/* Whether the access follows the loop's test, and its address rises with `middle` and depends on
 * nothing else in the loop. A subscript that wraps does so once at the most. */
bool bisection_probes(const struct bisection *bisection, const struct ir_node *access);

#endif
