/* Reads `#pragma gpuloop WORDS` and `__attribute__((gpuloop("WORDS")))`. */
#ifndef GPULOOP_GCC_DIRECTIVE_H
#define GPULOOP_GCC_DIRECTIVE_H

#include "plugin/gcc/extent.h"

struct pragma {
    location_t location;
    uint32_t controls;
    std::vector<std::string> unchanged; /* the names in `unchanged(...)` */
};

void register_directives(const char *plugin);

bool has_pragmas();
/* Each pragma is returned once. One that is never taken gets a warning at the end of the file. */
std::vector<pragma> take_pragmas(const extent &within);

uint32_t attribute_controls(tree function);

/* Both sets, but with the fp mode of `inner` if it has one. */
uint32_t override_controls(uint32_t outer, uint32_t inner);

#endif
