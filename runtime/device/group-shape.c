#include "runtime/device/group-shape.h"

enum {
    FULL_ITEMS = 256,
    WARP_ITEMS = 32,
    ROW_ITEMS = 64, /* wide enough for whole memory transactions, and leaves rows to share data */
    GROUPS_PER_UNIT = 4
};

/* A small grid gets small groups, so that every compute unit has some. */
static size_t wanted_items(const struct group_limits *limits, const uint64_t extent[3])
{
    double grid_items = (double)extent[0] * (double)extent[1] * (double)extent[2];
    size_t items = FULL_ITEMS;
    while (items > WARP_ITEMS &&
           grid_items < (double)items * GROUPS_PER_UNIT * limits->compute_units)
        items /= 2;
    return items < limits->items ? items : limits->items;
}

void group_shape_choose(const struct group_limits *limits, const uint64_t extent[3],
                        size_t group[3])
{
    /* First a row; then more rows and planes; then a longer row, if the grid is flat. */
    static const struct {
        int dim;
        size_t most;
    } steps[] = {{0, ROW_ITEMS}, {1, FULL_ITEMS}, {2, FULL_ITEMS}, {0, FULL_ITEMS}};

    size_t room = wanted_items(limits, extent);
    group[0] = group[1] = group[2] = 1;
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        int dim = steps[i].dim;
        while (room >= 2 && group[dim] < extent[dim] && group[dim] < steps[i].most &&
               2 * group[dim] <= limits->extent[dim]) {
            group[dim] *= 2;
            room /= 2;
        }
    }
}
