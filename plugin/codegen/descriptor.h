/* Lays a region's descriptor out as runtime/abi.h says. */
#ifndef GPULOOP_CODEGEN_DESCRIPTOR_H
#define GPULOOP_CODEGEN_DESCRIPTOR_H

#include "plugin/codegen/nest.h"

/* `flags` are gpuloop_region_flag. */
struct ir_symbol *descriptor_of(const struct region *region, uint32_t flags);

#endif
