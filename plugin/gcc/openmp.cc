#include "plugin/gcc/openmp.h"

#include "plugin/gcc/team.h"

namespace
{

const char *const marker_name = "gpuloop.serial";

/* By directive: where each of its loops stands, which gimplification forgets. */
std::map<location_t, std::vector<location_t>> loop_locations;

tree note_loops(tree *node, int *, void *)
{
    if ((TREE_CODE(*node) == OMP_FOR || TREE_CODE(*node) == OMP_SIMD) && OMP_FOR_COND(*node)) {
        std::vector<location_t> &locations = loop_locations[LOCATION_LOCUS(EXPR_LOCATION(*node))];
        locations.clear();
        for (int i = 0; i < TREE_VEC_LENGTH(OMP_FOR_COND(*node)); i++)
            locations.push_back(EXPR_LOCATION(TREE_VEC_ELT(OMP_FOR_COND(*node), i)));
    }
    return NULL_TREE;
}

location_t location_of_loop(const gimple *directive, size_t index)
{
    const std::vector<location_t> &locations =
        loop_locations[LOCATION_LOCUS(gimple_location(directive))];
    return index < locations.size() && locations[index] ? locations[index]
                                                        : gimple_location(directive);
}

bool is_understood(tree clause)
{
    switch (OMP_CLAUSE_CODE(clause)) {
    case OMP_CLAUSE_PRIVATE:
    case OMP_CLAUSE_FIRSTPRIVATE:
        return !DECL_HAS_VALUE_EXPR_P(OMP_CLAUSE_DECL(clause)) &&
               !TREE_THIS_VOLATILE(OMP_CLAUSE_DECL(clause)) &&
               int_size_in_bytes(TREE_TYPE(OMP_CLAUSE_DECL(clause))) >= 0;
    case OMP_CLAUSE_REDUCTION:
        return !OMP_CLAUSE_REDUCTION_PLACEHOLDER(clause) && !OMP_CLAUSE_REDUCTION_INSCAN(clause) &&
               !OMP_CLAUSE_REDUCTION_TASK(clause);
    case OMP_CLAUSE_LINEAR:
        return OMP_CLAUSE_LINEAR_NO_COPYIN(clause);
    case OMP_CLAUSE_SHARED:
    case OMP_CLAUSE_COPYPRIVATE:
    case OMP_CLAUSE_LASTPRIVATE:
    case OMP_CLAUSE_DEFAULT:
    case OMP_CLAUSE_SCHEDULE:
    case OMP_CLAUSE_COLLAPSE:
    case OMP_CLAUSE_NOWAIT:
    case OMP_CLAUSE_IF:
    case OMP_CLAUSE_NUM_THREADS:
    case OMP_CLAUSE_PROC_BIND:
    case OMP_CLAUSE_SAFELEN:
    case OMP_CLAUSE_SIMDLEN:
    case OMP_CLAUSE_ALIGNED:
    case OMP_CLAUSE_NONTEMPORAL:
        return true;
    default:
        return false;
    }
}

tree clauses_of(const gimple *directive)
{
    switch (gimple_code(directive)) {
    case GIMPLE_OMP_PARALLEL:
        return gimple_omp_parallel_clauses(directive);
    case GIMPLE_OMP_SINGLE:
        return gimple_omp_single_clauses(directive);
    case GIMPLE_OMP_FOR:
        return gimple_omp_for_clauses(directive);
    default:
        return NULL_TREE;
    }
}

bool has_plain_loops(const gimple *directive)
{
    bool is_plain = gimple_omp_for_kind(directive) == GF_OMP_FOR_KIND_FOR ||
                    gimple_omp_for_kind(directive) == GF_OMP_FOR_KIND_SIMD;
    for (size_t i = 0;
         i < gimple_omp_for_collapse(directive) && !gimple_omp_for_combined_p(directive); i++)
        is_plain &= is_gimple_val(gimple_omp_for_initial(directive, i)) &&
                    is_gimple_val(gimple_omp_for_final(directive, i)) &&
                    BINARY_CLASS_P(gimple_omp_for_incr(directive, i)) &&
                    !TREE_ADDRESSABLE(gimple_omp_for_index(directive, i));
    return is_plain;
}

bool is_run_by_one(const gimple *directive)
{
    return is_plain_masked(directive) || gimple_code(directive) == GIMPLE_OMP_SINGLE ||
           gimple_code(directive) == GIMPLE_OMP_MASTER;
}

bool is_shared_out(const gimple *directive)
{
    return is_run_by_one(directive) || (gimple_code(directive) == GIMPLE_OMP_FOR &&
                                        gimple_omp_for_kind(directive) == GF_OMP_FOR_KIND_FOR);
}

/* Whether one thread could run a construct with the result that many would. This comes before any
 * copy is made, since GCC's copies of some other directives share statements with the original, and
 * spoil them. */
struct survey {
    explicit survey(gimple_seq construct)
    {
        walk(construct);
    }

    void walk(gimple_seq statements)
    {
        walk_stmt_info info = {};
        info.info = this;
        walk_gimple_seq(statements, visit, visit_operand, &info);
    }

    /* What each thread adds to a reduction outside the shared-out parts counts the threads. */
    static tree visit_operand(tree *operand, int *, void *data)
    {
        survey &self = *static_cast<survey *>(static_cast<walk_stmt_info *>(data)->info);
        self.understood &= (self.controls & CONTROL_ONCE) || !self.reduced.count(*operand);
        return NULL_TREE;
    }

    void visit_directive(gimple *directive)
    {
        const uint32_t outer = controls;
        const bool is_team = gimple_code(directive) == GIMPLE_OMP_PARALLEL;
        controls |= (is_team ? CONTROL_IN_TEAM : 0) | (is_shared_out(directive) ? CONTROL_ONCE : 0);
        if (gimple_code(directive) == GIMPLE_OMP_FOR) {
            loops.push_back(location_of_loop(directive, 0));
            team_mark(loops.back(), controls);
            understood &= has_plain_loops(directive);
            walk(gimple_omp_for_pre_body(directive));
        } else {
            understood &= is_team || is_run_by_one(directive);
        }
        for (tree clause = clauses_of(directive); clause; clause = OMP_CLAUSE_CHAIN(clause)) {
            understood &= is_understood(clause);
            if (is_team && OMP_CLAUSE_CODE(clause) == OMP_CLAUSE_REDUCTION) {
                reduced.insert(OMP_CLAUSE_DECL(clause));
                understood &=
                    DECL_P(OMP_CLAUSE_DECL(clause)) || gimple_omp_parallel_combined_p(directive);
            }
        }
        if (gimple_has_substatements(directive))
            walk(gimple_omp_body(directive));
        controls = outer;
    }

    static tree visit(gimple_stmt_iterator *it, bool *handled, walk_stmt_info *info)
    {
        survey &self = *static_cast<survey *>(info->info);
        gimple *statement = gsi_stmt(*it);
        team_mark(gimple_location(statement), self.controls);
        *handled = is_gimple_omp(statement);
        if (*handled)
            self.visit_directive(statement);
        tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
        self.has_calls |= callee && !fndecl_built_in_p(callee) && !DECL_IN_SYSTEM_HEADER(callee);
        self.understood &= !gimple_call_builtin_p(statement, BUILT_IN_GOMP_CANCEL) &&
                           !gimple_call_builtin_p(statement, BUILT_IN_GOMP_CANCELLATION_POINT);
        return NULL_TREE;
    }

    std::vector<location_t> loops;
    std::set<tree> reduced;
    uint32_t controls = 0;
    bool understood = true, has_calls = false;
};

/* Rewrites a copy of an understood construct as one thread would run it. */
class serialiser
{
  public:
    static void rewrite(gimple_seq *statements)
    {
        walk_stmt_info info = {};
        walk_gimple_seq_mod(statements, visit, nullptr, &info);
    }

  private:
    static tree visit(gimple_stmt_iterator *it, bool *handled, walk_stmt_info *)
    {
        gimple *statement = gsi_stmt(*it);
        if (gimple_call_builtin_p(statement, BUILT_IN_GOMP_BARRIER)) {
            *handled = true;
            gsi_replace(it, gimple_build_nop(), false);
        } else if (is_gimple_omp(statement)) {
            *handled = true;
            gsi_replace(it, without_directive(statement), false);
        }
        return NULL_TREE;
    }

    static gimple *without_directive(gimple *directive)
    {
        gimple_seq body =
            gimple_has_substatements(directive) ? gimple_omp_body(directive) : nullptr;
        rewrite(&body);
        if (gomp_for *loops = dyn_cast<gomp_for *>(directive))
            body = as_loops(loops, body);
        return with_private_copies(clauses_of(directive), body);
    }

    /* The parts of a combined `for simd` each name the whole range; the innermost keeps it. */
    static gimple_seq as_loops(gomp_for *directive, gimple_seq body)
    {
        for (size_t i = gimple_omp_for_collapse(directive);
             i-- > 0 && !gimple_omp_for_combined_p(directive);) {
            tree index = gimple_omp_for_index(directive, i),
                 step = gimple_omp_for_incr(directive, i);
            tree first = gimple_omp_for_initial(directive, i),
                 end = gimple_omp_for_final(directive, i);
            location_t location = location_of_loop(directive, i);
            tree top = create_artificial_label(location), go = create_artificial_label(location),
                 done = create_artificial_label(location);
            gimple_seq before = nullptr, after = nullptr;
            gimple_seq_add_stmt(&before, gimple_build_assign(index, first));
            gimple_seq_add_stmt(&before, gimple_build_label(top));
            gimple_seq_add_stmt(&before, gimple_build_cond(gimple_omp_for_cond(directive, i), index,
                                                           end, go, done));
            gimple_seq_add_stmt(&before, gimple_build_label(go));
            gimple_seq_add_stmt(&after, gimple_build_assign(index, unshare_expr(step)));
            gimple_seq_add_stmt(&after, gimple_build_goto(top));
            gimple_seq_add_stmt(&after, gimple_build_label(done));
            gimple_seq_set_location(before, location);
            gimple_seq_set_location(after, location);
            gimple_seq_add_seq(&before, body);
            gimple_seq_add_seq(&before, after);
            body = before;
        }
        gimple_seq whole = gimple_omp_for_pre_body(directive);
        gimple_seq_add_seq(&whole, body);
        return whole;
    }

    static tree rename(tree *operand, int *, void *data)
    {
        const auto &copies =
            *static_cast<std::map<tree, tree> *>(static_cast<walk_stmt_info *>(data)->info);
        auto copy = copies.find(*operand);
        if (copy != copies.end())
            *operand = copy->second;
        return NULL_TREE;
    }

    /* With one thread, a reduction or lastprivate variable can simply be the shared one. */
    static gimple *with_private_copies(tree clauses, gimple_seq body)
    {
        std::map<tree, tree> copies;
        std::set<tree> kept;
        for (tree clause = clauses; clause; clause = OMP_CLAUSE_CHAIN(clause))
            if (OMP_CLAUSE_CODE(clause) == OMP_CLAUSE_LASTPRIVATE)
                kept.insert(OMP_CLAUSE_DECL(clause));
        gimple_seq whole = nullptr;
        tree variables = NULL_TREE;
        for (tree clause = clauses; clause; clause = OMP_CLAUSE_CHAIN(clause)) {
            omp_clause_code code = OMP_CLAUSE_CODE(clause);
            if ((code != OMP_CLAUSE_PRIVATE && code != OMP_CLAUSE_FIRSTPRIVATE) ||
                kept.count(OMP_CLAUSE_DECL(clause)))
                continue;
            tree shared = OMP_CLAUSE_DECL(clause);
            tree copy = copies[shared] = create_tmp_var_raw(TYPE_MAIN_VARIANT(TREE_TYPE(shared)));
            DECL_NAME(copy) = DECL_NAME(shared);
            DECL_CONTEXT(copy) = current_function_decl;
            DECL_SEEN_IN_BIND_EXPR_P(copy) = 1;
            TREE_ADDRESSABLE(copy) = TREE_ADDRESSABLE(shared);
            DECL_NOT_GIMPLE_REG_P(copy) = DECL_NOT_GIMPLE_REG_P(shared);
            DECL_CHAIN(copy) = variables;
            variables = copy;
            if (code == OMP_CLAUSE_FIRSTPRIVATE)
                gimple_seq_add_stmt(&whole, gimple_build_assign(copy, shared));
        }
        walk_stmt_info info = {};
        info.info = &copies;
        walk_gimple_seq_mod(&body, nullptr, rename, &info);
        gimple_seq_add_seq(&whole, body);
        return gimple_build_bind(variables, whole, NULL_TREE);
    }
};

/* Each marker has a declaration of its own, so that none need be kept from the collector. */
tree declare_marker()
{
    tree type = build_function_type_list(boolean_type_node, integer_type_node, NULL_TREE);
    tree marker = build_fn_decl(marker_name, type);
    SET_DECL_ASSEMBLER_NAME(marker, DECL_NAME(marker));
    set_call_expr_flags(marker, ECF_NOVOPS | ECF_LEAF | ECF_NOTHROW);
    return marker;
}

tree find_undefined_name(tree *operand, int *, void *)
{
    return TREE_CODE(*operand) == SSA_NAME && !SSA_NAME_DEF_STMT(*operand) ? *operand : NULL_TREE;
}

/* Copying renames even the temporaries that are set before the construct, such as the value of a
 * num_threads clause, and leaves those without a definition. */
bool uses_undefined_name(gimple_seq copy)
{
    walk_stmt_info info = {};
    return walk_gimple_seq(copy, nullptr, find_undefined_name, &info) || info.callback_result;
}

void release_undefined_names()
{
    for (unsigned k = 1; k < vec_safe_length(SSANAMES(cfun)); k++)
        if (ssa_name(k) && !SSA_NAME_DEF_STMT(ssa_name(k))) {
            SSA_NAME_DEF_STMT(ssa_name(k)) = gimple_build_nop();
            release_ssa_name(ssa_name(k));
        }
}

/* Null if there can be none. */
gimple_seq serial_copy_of(gimple_seq construct)
{
    gimple_seq copy = copy_gimple_seq_and_replace_locals(construct);
    serialiser::rewrite(&copy);
    bool is_usable = !uses_undefined_name(copy);
    release_undefined_names();
    return is_usable ? copy : nullptr;
}

tree add_serial_copy(gimple_stmt_iterator *it, bool *handled, walk_stmt_info *)
{
    gimple *construct = gsi_stmt(*it);
    if (!is_gimple_omp(construct))
        return NULL_TREE;
    *handled = true;
    marker_kind kind = gimple_code(construct) == GIMPLE_OMP_PARALLEL ? MARKER_PARALLEL
                       : is_shared_out(construct)                    ? MARKER_ORPHAN
                                                                     : MARKER_SIMD;
    if (kind == MARKER_SIMD && !(gimple_code(construct) == GIMPLE_OMP_FOR &&
                                 gimple_omp_for_kind(construct) == GF_OMP_FOR_KIND_SIMD))
        return NULL_TREE;
    gbind *holder = gimple_build_bind(NULL_TREE, nullptr, NULL_TREE);
    gsi_replace(it, holder, false);
    gimple_seq original = nullptr, whole = nullptr;
    gimple_seq_add_stmt(&original, construct);
    const survey found(original);
    bool is_wanted = !found.loops.empty() || found.has_calls || kind == MARKER_ORPHAN;
    gimple_seq copy = found.understood && is_wanted ? serial_copy_of(original) : nullptr;
    if (!copy) {
        for (location_t location : found.loops)
            if (dump_enabled_p())
                dump_printf_loc(
                    MSG_MISSED_OPTIMIZATION, dump_user_location_t::from_location_t(location),
                    "gpuloop: host loop: its OpenMP construct is tied to threads, as by atomic, "
                    "critical or task; use a reduction clause on the loop\n");
    } else {
        location_t location = gimple_location(construct);
        tree serial = create_artificial_label(location),
             parallel = create_artificial_label(location), join = create_artificial_label(location);
        gcall *marker =
            gimple_build_call(declare_marker(), 1, build_int_cst(integer_type_node, kind));
        gimple_call_set_lhs(marker, create_tmp_var(boolean_type_node));
        gimple_seq_add_stmt(&whole, marker);
        gimple_seq_add_stmt(&whole, gimple_build_cond(NE_EXPR, gimple_call_lhs(marker),
                                                      boolean_false_node, serial, parallel));
        gimple_seq_add_stmt(&whole, gimple_build_label(serial));
        gimple_seq_set_location(whole, location);
        gimple_seq_add_seq(&whole, copy);
        gimple_seq_add_stmt(&whole, gimple_build_goto(join));
        gimple_seq_add_stmt(&whole, gimple_build_label(parallel));
        gimple_seq_add_stmt(&original, gimple_build_label(join));
    }
    gimple_seq_add_seq(&whole, original);
    gimple_bind_set_body(holder, whole);
    return NULL_TREE;
}

const pass_data openmp_pass_data = {
    GIMPLE_PASS, "gpuloop_openmp", OPTGROUP_LOOP, TV_NONE, PROP_gimple_any, 0, 0, 0, 0};

class openmp_pass : public gimple_opt_pass
{
  public:
    openmp_pass() : gimple_opt_pass(openmp_pass_data, g)
    {
    }

    /* Once the main pass has run, nothing would remove a marker. */
    bool gate(function *) override
    {
        return (flag_openmp || flag_openmp_simd) && lang_GNU_C() && symtab->state <= CONSTRUCTION;
    }

    unsigned execute(function *fn) override
    {
        gimple_seq body = gimple_body(fn->decl);
        walk_stmt_info info = {};
        walk_gimple_seq_mod(&body, add_serial_copy, nullptr, &info);
        gimple_set_body(fn->decl, body);
        return 0;
    }
};

bool calls_marker(const gimple *statement)
{
    tree function = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
    return function && is_serial_marker(function);
}

} // namespace

void note_openmp_loops(void *function, void *)
{
    if ((flag_openmp || flag_openmp_simd) && lang_GNU_C())
        walk_tree_without_duplicates(&DECL_SAVED_TREE(static_cast<tree>(function)), note_loops,
                                     nullptr);
}

opt_pass *make_openmp_pass()
{
    return new openmp_pass;
}

bool is_serial_marker(tree function)
{
    return DECL_NAME(function) && id_equal(DECL_NAME(function), marker_name);
}

marker_kind kind_of_marker(const gimple *marker)
{
    return marker_kind(tree_to_shwi(gimple_call_arg(marker, 0)));
}

bool find_serial_copy(basic_block block, edge *to_copy, edge *to_construct)
{
    gcond *test = safe_dyn_cast<gcond *>(gsi_stmt(gsi_last_nondebug_bb(block)));
    if (!test || TREE_CODE(gimple_cond_lhs(test)) != SSA_NAME ||
        !calls_marker(SSA_NAME_DEF_STMT(gimple_cond_lhs(test))))
        return false;
    extract_true_false_edges_from_block(block, to_copy, to_construct);
    if ((gimple_cond_code(test) == EQ_EXPR) == integer_zerop(gimple_cond_rhs(test)))
        std::swap(*to_copy, *to_construct);
    return true;
}

bool drop_serial_copies()
{
    bool found = false;
    basic_block block;
    FOR_EACH_BB_FN (block, cfun)
        for (gimple_stmt_iterator it = gsi_start_bb(block); !gsi_end_p(it); gsi_next(&it)) {
            if (!calls_marker(gsi_stmt(it)))
                continue;
            if (tree result = gimple_call_lhs(gsi_stmt(it)))
                replace_uses_by(result, boolean_false_node);
            gsi_replace(&it, gimple_build_nop(), false);
            found = true;
        }
    return found;
}
