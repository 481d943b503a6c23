/* References become address arithmetic, and aggregates the scalars that they are made of. */
#include "plugin/gcc/lifter.h"
#include "plugin/gcc/promise.h"

namespace
{

struct leaf {
    int64_t offset_bytes;
    ir_scalar type;
};

/* Larger aggregates are copied by memcpy. */
const HOST_WIDE_INT max_leaf_copy_bytes = 512;

uint32_t word_bytes(tree type)
{
    return std::min(TYPE_ALIGN_UNIT(type), 8U);
}

bool has_bit_fields(tree record)
{
    for (tree field = TYPE_FIELDS(record); field; field = DECL_CHAIN(field))
        if (TREE_CODE(field) == FIELD_DECL && DECL_BIT_FIELD_TYPE(field))
            return true;
    return false;
}

void add_leaves(std::vector<leaf> &leaves, tree type, int64_t offset)
{
    HOST_WIDE_INT size = int_size_in_bytes(type);
    ir_scalar whole = scalar_type(type);
    if (whole != IR_VOID) {
        leaves.push_back({offset, whole == IR_BOOL ? IR_U8 : whole});
    } else if (TREE_CODE(type) == RECORD_TYPE && !has_bit_fields(type)) {
        for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field))
            if (TREE_CODE(field) == FIELD_DECL)
                add_leaves(leaves, TREE_TYPE(field), offset + int_byte_position(field));
    } else if (TREE_CODE(type) == ARRAY_TYPE || TREE_CODE(type) == COMPLEX_TYPE) {
        for (HOST_WIDE_INT at = 0; at < size; at += int_size_in_bytes(TREE_TYPE(type)))
            add_leaves(leaves, TREE_TYPE(type), offset + at);
    } else {
        for (HOST_WIDE_INT at = 0; at < size; at += word_bytes(type))
            leaves.push_back({offset + at, ir_integer_type(word_bytes(type), false)});
    }
}

/* What twins need to be optimised as well as the original; 0 makes no promise about an access. */
uint32_t alias_handle(unit &owner, tree reference)
{
    if (!reference ||
        get_object_alignment(reference) < TYPE_ALIGN(TYPE_MAIN_VARIANT(TREE_TYPE(reference))))
        return 0;
    return owner.trees.add(reference_alias_ptr_type(reference));
}

} // namespace

ir_node *lifter::add_local(tree variable)
{
    HOST_WIDE_INT size = int_size_in_bytes(TREE_TYPE(variable));
    if (size < 0)
        return refuse("a local array has a variable length; give it a constant one", IR_PTR);
    return addresses[variable] = ir_local(b, uint64_t(size), source_name(variable));
}

ir_node *lifter::temporary(tree type)
{
    return ir_local(b, uint64_t(std::max<HOST_WIDE_INT>(int_size_in_bytes(type), 0)), nullptr);
}

ir_node *lifter::variable_address(tree variable)
{
    if (TREE_CODE(variable) == LABEL_DECL || (VAR_P(variable) && DECL_HARD_REGISTER(variable)) ||
        (TREE_CODE(variable) == FUNCTION_DECL && DECL_STATIC_CHAIN(variable)))
        return refuse("a label, register or nested function has no address on the device", IR_PTR);
    /* The vectoriser changes such an array's length later. */
    if (VAR_P(variable) && lookup_attribute("omp simd array", DECL_ATTRIBUTES(variable)))
        return refuse("it is part of what OpenMP made of a simd construct", IR_PTR);
    if (!DECL_P(variable) || TREE_CODE(variable) == CONST_DECL || is_global_var(variable))
        return ir_symbol_address(b, owner.symbol_for(variable, rules));
    auto known = addresses.find(variable);
    if (known != addresses.end())
        return known->second;
    if (!whole_function) {
        ir_node *at = input(build1(ADDR_EXPR, ptr_type_node, variable), source_name(variable));
        at->object_bytes =
            uint64_t(std::max<HOST_WIDE_INT>(int_size_in_bytes(TREE_TYPE(variable)), 0));
        return addresses[variable] = at;
    }
    ir_node *loop = b->loop, *pred = b->pred;
    b->loop = b->function->body;
    b->pred = nullptr;
    ir_node *at = add_local(variable);
    b->loop = loop;
    b->pred = pred;
    return at;
}

ir_node *lifter::address(tree reference)
{
    if (DECL_P(reference) || TREE_CODE(reference) == STRING_CST)
        return variable_address(reference);
    if (!handled_component_p(reference) && TREE_CODE(reference) != MEM_REF)
        return refuse(arena_printf(owner.pool, "the device has no counterpart for GCC's %s",
                                   get_tree_code_name(TREE_CODE(reference))),
                      IR_PTR);
    tree outer = TREE_OPERAND(reference, 0);
    if (reverse_storage_order_for_component_p(reference))
        return refuse("a struct is stored in the other byte order", IR_PTR);
    ir_node *base = TREE_CODE(reference) == MEM_REF ? scalar(outer) : address(outer);
    auto wide = [this](tree operand) { return ir_convert(b, IR_I64, scalar(operand)); };
    switch (TREE_CODE(reference)) {
    case MEM_REF:
        return ir_binary(b, IR_ADD, base, wide(TREE_OPERAND(reference, 1)));
    case ARRAY_REF: {
        ir_node *index = wide(TREE_OPERAND(reference, 1));
        index = ir_binary(b, IR_SUB, index, wide(array_ref_low_bound(reference)));
        return ir_binary(b, IR_ADD, base,
                         ir_binary(b, IR_MUL, index, wide(array_ref_element_size(reference))));
    }
    case COMPONENT_REF: {
        tree field = TREE_OPERAND(reference, 1);
        if (DECL_BIT_FIELD(field))
            break;
        base = ir_binary(b, IR_ADD, base, wide(component_ref_field_offset(reference)));
        return ir_binary_const(b, IR_ADD, base,
                               tree_to_shwi(DECL_FIELD_BIT_OFFSET(field)) / BITS_PER_UNIT);
    }
    case BIT_FIELD_REF:
        if (tree_to_shwi(TREE_OPERAND(reference, 1)) % BITS_PER_UNIT ||
            tree_to_shwi(TREE_OPERAND(reference, 2)) % BITS_PER_UNIT)
            break;
        return ir_binary_const(b, IR_ADD, base,
                               tree_to_shwi(TREE_OPERAND(reference, 2)) / BITS_PER_UNIT);
    case IMAGPART_EXPR:
        return ir_binary_const(b, IR_ADD, base, int_size_in_bytes(TREE_TYPE(reference)));
    case REALPART_EXPR:
    case VIEW_CONVERT_EXPR:
        return base;
    default:
        break;
    }
    return refuse("the device has no bit-fields; use whole integers", IR_PTR);
}

lifted_value lifter::load(tree type, ir_node *at, tree reference)
{
    if (TREE_CODE(type) == COMPLEX_TYPE) {
        ir_node *real = load(TREE_TYPE(type), at, NULL_TREE).real;
        return {real, load(TREE_TYPE(type),
                           ir_binary_const(b, IR_ADD, at, ir_type_bytes(real->type)), NULL_TREE)
                          .real};
    }
    ir_scalar wanted = type_of(type);
    ir_node *loaded = ir_load(b, wanted == IR_BOOL ? IR_U8 : wanted, at);
    loaded->handle = alias_handle(owner, reference);
    loaded->unchanged = reference && is_promised(open_loop, reference);
    if (reference && TREE_CODE(reference) == COMPONENT_REF) {
        tree field = TREE_OPERAND(reference, 1);
        loaded->name = source_name(field);
        loaded->imm = tree_fits_shwi_p(byte_position(field)) ? int_byte_position(field) : 0;
    } else if (reference && DECL_P(reference)) {
        loaded->name = source_name(reference);
    }
    return {ir_convert(b, wanted, loaded), nullptr};
}

void lifter::store(ir_node *at, lifted_value v, tree reference)
{
    ir_node *stored =
        ir_store(b, at, v.real->type == IR_BOOL ? ir_convert(b, IR_U8, v.real) : v.real);
    if (v.imaginary)
        store(ir_binary_const(b, IR_ADD, at, ir_type_bytes(v.real->type)), {v.imaginary, nullptr},
              NULL_TREE);
    else
        stored->handle = alias_handle(owner, reference);
}

/* A null `from` clears it. */
void lifter::copy_aggregate(tree type, ir_node *to, ir_node *from)
{
    HOST_WIDE_INT size = int_size_in_bytes(type);
    if (size < 0) {
        refuse("a struct of variable size is copied");
    } else if (size > max_leaf_copy_bytes) {
        ir_node *source = from ? from : ir_const(b, IR_I32, 0);
        call(builtin_decl_explicit(from ? BUILT_IN_MEMMOVE : BUILT_IN_MEMSET),
             {to, source, ir_const(b, IR_U64, size)}, from ? IR_EFFECT_COPY : IR_EFFECT_FILL,
             word_bytes(type));
    } else {
        std::vector<leaf> leaves;
        std::vector<ir_node *> values;
        add_leaves(leaves, type, 0);
        values.reserve(leaves.size());
        for (const leaf &part : leaves)
            values.push_back(
                from ? ir_load(b, part.type, ir_binary_const(b, IR_ADD, from, part.offset_bytes))
                     : ir_const(b, part.type, 0));
        /* Clearing and copying include the padding, which a checksum of the bytes would show. */
        int64_t done = 0;
        leaves.push_back({size, IR_VOID});
        for (size_t i = 0; i < leaves.size(); i++) {
            for (uint32_t step; done < leaves[i].offset_bytes; done += step) {
                step = uint32_t(least_bit_hwi(uint64_t(done | leaves[i].offset_bytes | 4)));
                ir_scalar filler = ir_integer_type(step, false);
                ir_node *padding = from ? ir_load(b, filler, ir_binary_const(b, IR_ADD, from, done))
                                        : ir_const(b, filler, 0);
                ir_store(b, ir_binary_const(b, IR_ADD, to, done), padding);
            }
            if (i < values.size())
                ir_store(b, ir_binary_const(b, IR_ADD, to, done), values[i]);
            done += ir_type_bytes(leaves[i].type);
        }
    }
}

void lifter::store_operand(ir_node *at, tree operand, tree reference)
{
    tree type = TREE_TYPE(reference ? reference : operand);
    if (!AGGREGATE_TYPE_P(type))
        store(at, value(operand), reference);
    else if (TREE_CODE(operand) == CONSTRUCTOR)
        copy_aggregate(type, at, nullptr);
    else if (TREE_CODE(operand) == STRING_CST &&
             TREE_STRING_LENGTH(operand) < int_size_in_bytes(type))
        refuse("an array is filled from a shorter string");
    else
        copy_aggregate(type, at, address(operand));
}
