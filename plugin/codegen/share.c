/* Whether the host's threads can share a nest. They run the original's own statements, so they
 * cannot reorder loops, and cannot take much back as a kernel can after a fault. */
#include "plugin/codegen/share.h"

enum { FEW_TRIPS = 16 };

static bool has_plain_kernels(const struct nest *nest)
{
    LIST_EACH (struct kernel, kernel, nest->schedule.kernels)
        if ((kernel->form != KERNEL_MAP && kernel->form != KERNEL_REDUCE) ||
            (kernel->loop->imm & (IR_GRID | IR_OUTERMOST)) != (IR_GRID | IR_OUTERMOST))
            return false;
    return true;
}

/* Distribution may have cut a dependence between iterations. */
static bool has_independent_iterations(const struct plan *plan)
{
    if (plan->silences.count || plan->kernels.count == 1)
        return !plan->silences.count;
    struct dependences *dependences = dependences_new(plan->accesses);
    bool carried = dependence_carried(dependences, ir_liveness(plan->nest), plan->loop, false);
    dependences_free(dependences);
    return !carried;
}

static bool has_shareable_memory(const struct nest *nest)
{
    LIST_EACH (struct described_array, array, nest->arrays) {
        const struct array *source = nest->accesses->arrays.items[array - nest->arrays.items];
        if (source->is_written && (source->is_irregular || source->is_atomic) &&
            !(array->record.flags & (GPULOOP_ARRAY_ROWS | GPULOOP_ARRAY_TALLIED)))
            return false;
    }
    IR_EACH (node, nest->prepared->body)
        if (node->op == IR_SYMBOL && node->symbol->is_thread_local)
            return false;
    return true;
}

static bool describe_bands(struct nest *nest, const struct plan *plan)
{
    nest->sharing.banded = plan->silences.count ? NULL : share_banded_loop(nest);
    nest->sharing.band = nest->sharing.banded ? share_band(nest) : NULL;
    if (nest->sharing.band)
        nest->record.flags |= GPULOOP_NEST_SHAREABLE | GPULOOP_NEST_HELPERS | GPULOOP_NEST_BANDED;
    return nest->sharing.band != NULL;
}

static int64_t known_trips(const struct ir_node *loop)
{
    return ir_loop_count(loop)->op == IR_CONST ? ir_loop_count(loop)->imm : INT64_MAX;
}

/* Such as one over an image's colours, around one over its rows. */
static bool is_too_short_to_divide(const struct kernel *kernel)
{
    return kernel->grid.count > 1 && known_trips(kernel->loop) < FEW_TRIPS &&
           known_trips(kernel->grid.items[1]) >= FEW_TRIPS;
}

void nest_describe_sharing(struct nest *nest, const struct plan *plan)
{
    struct sharing sharing = {0};
    if (!has_shareable_memory(nest))
        return;
    if (!has_plain_kernels(nest) || !has_independent_iterations(plan)) {
        describe_bands(nest, plan);
        return;
    }
    if (is_too_short_to_divide(nest->schedule.kernels.items) && describe_bands(nest, plan))
        return;
    if (!share_find_stand_ins(nest, &sharing))
        return;
    bool calls_twin = (nest->record.flags & GPULOOP_NEST_RANGED) && !sharing.stand_ins.count;
    if (!calls_twin && !share_find_reductions(nest, &sharing))
        return;
    bool needs_vetting = nest->may_stop_early || sharing.has_scratch;
    struct vetting vetting = needs_vetting ? share_vet(nest) : (struct vetting){0};
    if (needs_vetting && !vetting.vet)
        return;
    sharing.vet = vetting.vet;
    struct inspection inspection = share_inspect(nest, sharing.vet != NULL);
    if (inspection.is_always_needed && !inspection.inspector)
        return;
    sharing.inspector = inspection.inspector;
    nest->sharing = sharing;
    bool has_helpers = sharing.function || sharing.inspector || sharing.vet;
    nest->record.flags &= calls_twin ? UINT32_MAX : ~(uint32_t)GPULOOP_NEST_RANGED;
    nest->record.flags |=
        GPULOOP_NEST_SHAREABLE | (has_helpers ? GPULOOP_NEST_HELPERS : 0) |
        (sharing.vet ? GPULOOP_NEST_VETTED : 0) |
        (vetting.is_shared ? GPULOOP_NEST_VETS_ANYWHERE : 0) |
        (inspection.is_always_needed ? GPULOOP_NEST_INSPECTED : 0) |
        (inspection.ignores_data && !nest->rows.count ? GPULOOP_NEST_FORESEEABLE : 0) |
        (inspection.performs ? GPULOOP_NEST_PERFORMS : 0);
}

void nest_mark_apart(struct nest *nest, const object_set *objects)
{
    if (!nest->sharing.inspector)
        return;
    const bool *is_alone =
        objects_restricted_inputs(nest->schedule.function, &nest->original.inputs, objects);
    LIST_EACH (struct array *, each, nest->accesses->arrays) {
        const struct array *array = *each;
        if (!array->is_written && array->root->op == IR_INPUT && is_alone[array->root->imm])
            nest->arrays.items[array->index].record.flags |= GPULOOP_ARRAY_APART;
    }
}
