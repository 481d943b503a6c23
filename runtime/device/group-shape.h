/* The work-group for a launch that leaves it open. Pure. */
#ifndef GPULOOP_DEVICE_GROUP_SHAPE_H
#define GPULOOP_DEVICE_GROUP_SHAPE_H

#include <stddef.h>
#include <stdint.h>

struct group_limits {
    size_t items;     /* the most that this kernel allows in a group */
    size_t extent[3]; /* the most that the device allows along each dimension */
    uint32_t compute_units;
};

/* `extent` is at least 1 in all three dimensions. Each side of the group is a power of two. */
void group_shape_choose(const struct group_limits *limits, const uint64_t extent[3],
                        size_t group[3]);

#endif
