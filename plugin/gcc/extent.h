/* Stretches of source text. Unlike a loop's number or its function, they survive inlining. */
#ifndef GPULOOP_GCC_EXTENT_H
#define GPULOOP_GCC_EXTENT_H

#include "plugin/gcc/gcc.h"

/* A line and a column. What a macro expands to stands where the macro is used. */
typedef std::pair<int, int> position;

position position_of(location_t location);

struct extent {
    extent() = default;
    explicit extent(location_t location);

    /* Both ignore a location in another file. */
    void extend(location_t location);
    void extend(tree code);
    bool holds(location_t location) const;

    std::string file;
    position first, last;
};

/* A loop statement, as the C front end has parsed it. */
struct loop_statement {
    tree code; /* only until the function is gimplified */
    location_t location;
    extent whole;
    extent test; /* no other loop's test lies here */
};

/* In source order, and so outer loops first. */
std::vector<loop_statement> loop_statements(tree function);

#endif
