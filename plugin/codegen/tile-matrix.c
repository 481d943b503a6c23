/* NVIDIA's mma.m16n8k4 adds a 16x4 by 4x8 product of doubles to a block that a warp holds. With
 * g = lane / 4 and t = lane % 4, a lane has rows g and g + 8 of the left factor at step t, column g
 * of the right one at step t, and columns 2t and 2t + 1 of those two rows of the block. */
#include "plugin/codegen/prelude.h"
#include "plugin/codegen/tile.h"

#include <inttypes.h>
#include <string.h>

/* sum += factors[1] * factors[0], where each factor is a staged load, perhaps scaled. */
struct product {
    const struct ir_node *sum;
    struct factor {
        const struct staged *load;
        const struct ir_node *scale;
    } factors[2];
    bool subtracts;
};

static const struct staged *staged_for(const struct tile *t, const struct ir_node *node)
{
    LIST_EACH (struct staged, staged, t->staged)
        if (staged->access->node == node && !node->pred)
            return staged;
    return NULL;
}

static struct factor match_factor(const struct tile *t, const struct ir_node *node)
{
    for (uint32_t i = 0; node->op == IR_MUL && i < 2; i++)
        if (!node->args[i]->parent->parent)
            return (struct factor){staged_for(t, node->args[!i]), node->args[i]};
    return (struct factor){staged_for(t, node), NULL};
}

static bool match(const struct tile *t, struct product *product)
{
    *product = (struct product){0};
    IR_EACH (node, t->loop) {
        if (node->op == IR_MU && product->sum)
            return false;
        product->sum = node->op == IR_MU ? node : product->sum;
    }
    const struct ir_node *sum = product->sum, *next = sum ? sum->args[1] : NULL;
    if (!sum || sum->type != IR_F64 || t->is_guarded || (next->op != IR_ADD && next->op != IR_SUB))
        return false;
    product->subtracts = next->op == IR_SUB;
    uint32_t kept = next->op == IR_ADD && next->args[1] == sum;
    const struct ir_node *term = next->args[!kept];
    if (next->args[kept] != sum || term->op != IR_MUL)
        return false;
    for (uint32_t i = 0; i < 2; i++) {
        struct factor factor = match_factor(t, term->args[i]);
        if (factor.load)
            product->factors[factor.load->side] = factor;
    }
    return product->factors[0].load && product->factors[1].load;
}

bool tile_suits_matrix_units(const struct tile *t)
{
    struct product ignored;
    return prelude_may_fuse(t->p->nest) && match(t, &ignored);
}

void tile_print_matrix_lanes(const struct tile *t)
{
    struct printer *p = t->p;
    uint32_t across = t->shape->items[0] / 4;
    print_line(p, "const int gl_warp0 = gl_lane / 32 %% %" PRIu32 " * %" PRIu32 ";", across,
               4 * t->shape->points[0]);
    print_line(p, "const int gl_first0 = gl_warp0 + gl_lane %% 4 * 2;");
    print_line(p, "const int gl_first1 = gl_lane / %" PRIu32 " * %" PRIu32 " + gl_lane %% 32 / 4;",
               32 * across, 8 * t->shape->points[1]);
}

const char *tile_matrix_offset(uint32_t side)
{
    return side ? "gl_point1 * 8" : "gl_point0 / 2 * 8 + gl_point0 % 2";
}

static const char *print_factor(struct printer *p, struct factor factor, const char *at)
{
    const char *element = FORMAT("%s[gl_side][gl_step + gl_lane %% 4][%s]", factor.load->tile, at);
    return factor.scale ? FORMAT("(%s * %s)", print_operand(p, factor.scale), element) : element;
}

void tile_print_matrix_round(const struct tile *t)
{
    struct printer *p = t->p;
    struct product product;
    if (!match(t, &product))
        return;
    const char *sum = t->c.places[product.sum->id];
    int stem = (int)strcspn(sum, "[");
    print_line(p, "#pragma unroll");
    print_line(p, "for (int gl_step = 0; gl_step < %" PRIu32 "; gl_step += 4) {", t->shape->steps);
    for (uint32_t side = 2; side-- > 0;) {
        print_line(p, "#pragma unroll");
        print_line(p, "for (int gl_%c = 0; gl_%c < %" PRIu32 "; gl_%c += 2) {", "xy"[side],
                   "xy"[side], t -> shape -> points[side], "xy"[side]);
    }
    print_line(p, "asm volatile(\"mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 \"");
    print_line(p, "    \"{%%0, %%1, %%2, %%3}, {%%4, %%5}, {%%6}, {%%0, %%1, %%2, %%3};\"");
    print_line(p, "    : \"+d\"(%.*s[gl_y][gl_x]), \"+d\"(%.*s[gl_y][gl_x + 1]),", stem, sum, stem,
               sum);
    print_line(p, "      \"+d\"(%.*s[gl_y + 1][gl_x]), \"+d\"(%.*s[gl_y + 1][gl_x + 1])", stem, sum,
               stem, sum);
    print_line(p, "    : \"d\"(%s),", print_factor(p, product.factors[1], "gl_first1 + gl_y * 8"));
    print_line(p, "      \"d\"(%s),",
               print_factor(p, product.factors[1], "gl_first1 + gl_y * 8 + 8"));
    print_line(p, "      \"d\"(%s%s));", product.subtracts ? "-" : "",
               print_factor(p, product.factors[0], "gl_warp0 + gl_x * 4 + gl_lane % 32 / 4"));
    for (int depth = 0; depth < 3; depth++)
        print_line(p, "}");
}
