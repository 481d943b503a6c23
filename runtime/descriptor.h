/* Typed views of a region's descriptor. Every result points into the descriptor, and so lives
 * only as long as the object that holds it is loaded. Element counts are in the lists. */
#ifndef GPULOOP_RUNTIME_DESCRIPTOR_H
#define GPULOOP_RUNTIME_DESCRIPTOR_H

#include "runtime/abi.h"

static inline const char *descriptor_text(const struct gpuloop_region *region, gpuloop_text text)
{
    return (const char *)region + text;
}

static inline const struct gpuloop_nest *descriptor_nests(const struct gpuloop_region *region)
{
    return (const struct gpuloop_nest *)((const char *)region + region->nests.offset);
}

static inline const struct gpuloop_expr *descriptor_exprs(const struct gpuloop_region *region,
                                                          const struct gpuloop_nest *nest)
{
    return (const struct gpuloop_expr *)((const char *)region + nest->exprs.offset);
}

static inline const struct gpuloop_check *descriptor_checks(const struct gpuloop_region *region,
                                                            const struct gpuloop_nest *nest)
{
    return (const struct gpuloop_check *)((const char *)region + nest->checks.offset);
}

static inline const struct gpuloop_array *descriptor_arrays(const struct gpuloop_region *region,
                                                            const struct gpuloop_nest *nest)
{
    return (const struct gpuloop_array *)((const char *)region + nest->arrays.offset);
}

static inline const struct gpuloop_kernel *descriptor_kernels(const struct gpuloop_region *region,
                                                              const struct gpuloop_nest *nest)
{
    return (const struct gpuloop_kernel *)((const char *)region + nest->kernels.offset);
}

static inline const struct gpuloop_kernel *
descriptor_kernel_list(const struct gpuloop_region *region, struct gpuloop_list kernels)
{
    return (const struct gpuloop_kernel *)((const char *)region + kernels.offset);
}

/* Empty where the descriptor has none. These five take the nest's index. */
static inline struct gpuloop_tuning descriptor_tuning(const struct gpuloop_region *region,
                                                      uint32_t nest)
{
    if (!region->tunings)
        return (struct gpuloop_tuning){{0, 0}, {0, 0}};
    return ((const struct gpuloop_tuning *)((const char *)region + region->tunings))[nest];
}

static inline struct gpuloop_list descriptor_row_list(const struct gpuloop_region *region,
                                                      uint32_t nest)
{
    if (region->version < 4 || !region->rows)
        return (struct gpuloop_list){0, 0};
    return ((const struct gpuloop_list *)((const char *)region + region->rows))[nest];
}

static inline const struct gpuloop_rows *descriptor_rows(const struct gpuloop_region *region,
                                                         uint32_t nest)
{
    uint32_t offset = descriptor_row_list(region, nest).offset;
    return (const struct gpuloop_rows *)((const char *)region + offset);
}

static inline const struct gpuloop_schedule *
descriptor_schedules(const struct gpuloop_region *region, uint32_t nest)
{
    uint32_t offset = descriptor_tuning(region, nest).schedules.offset;
    return (const struct gpuloop_schedule *)((const char *)region + offset);
}

static inline const uint32_t *descriptor_constants(const struct gpuloop_region *region,
                                                   uint32_t nest)
{
    return (const uint32_t *)((const char *)region +
                              descriptor_tuning(region, nest).constants.offset);
}

static inline const struct gpuloop_fold *descriptor_folds(const struct gpuloop_region *region,
                                                          const struct gpuloop_nest *nest)
{
    return (const struct gpuloop_fold *)((const char *)region + nest->folds.offset);
}

static inline const struct gpuloop_cost *descriptor_costs(const struct gpuloop_region *region,
                                                          const struct gpuloop_nest *nest)
{
    return (const struct gpuloop_cost *)((const char *)region + nest->costs.offset);
}

static inline const gpuloop_ref *descriptor_scratch(const struct gpuloop_region *region,
                                                    const struct gpuloop_nest *nest)
{
    return (const gpuloop_ref *)((const char *)region + nest->scratch.offset);
}

static inline const uint32_t *descriptor_parallel_lines(const struct gpuloop_region *region,
                                                        const struct gpuloop_nest *nest)
{
    return (const uint32_t *)((const char *)region + nest->parallel_lines.offset);
}

static inline const struct gpuloop_range *descriptor_ranges(const struct gpuloop_region *region,
                                                            const struct gpuloop_array *array)
{
    return (const struct gpuloop_range *)((const char *)region + array->ranges.offset);
}

static inline const struct gpuloop_axis *descriptor_shape(const struct gpuloop_region *region,
                                                          const struct gpuloop_array *array)
{
    return (const struct gpuloop_axis *)((const char *)region + array->shape.offset);
}

static inline const struct gpuloop_axis *descriptor_fill(const struct gpuloop_region *region,
                                                         const struct gpuloop_array *array)
{
    return (const struct gpuloop_axis *)((const char *)region + array->fill.offset);
}

static inline const struct gpuloop_arg *descriptor_args(const struct gpuloop_region *region,
                                                        const struct gpuloop_kernel *kernel)
{
    return (const struct gpuloop_arg *)((const char *)region + kernel->args.offset);
}

#endif
