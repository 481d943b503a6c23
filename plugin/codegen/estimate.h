/* A region's work, computed before it starts, cheaply enough to stand in front of every entry. */
#ifndef GPULOOP_CODEGEN_ESTIMATE_H
#define GPULOOP_CODEGEN_ESTIMATE_H

#include "plugin/codegen/nest.h"

struct estimate {
    struct ir_node *work, *launches; /* U64 */
    bool is_guessed;
};

/* `b` builds a speculating function whose first inputs are the region's. The code reads only
 * memory that the original's first iterations would read. */
struct estimate estimate_region(struct ir_builder *b, const struct region *region);

#endif
