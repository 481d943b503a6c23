#include "plugin/gcc/control.h"

#include "plugin/gcc/directive.h"
#include "plugin/gcc/extent.h"
#include "plugin/gcc/lift.h"
#include "plugin/gcc/promise.h"

#include <fnmatch.h>

namespace
{

const char *const kept_attribute = "gpuloop controls";
const uint32_t inherited = ~uint32_t(CONTROL_REQUIRE | CONTROL_INDEPENDENT);

struct controlled {
    extent where;
    uint32_t controls;
};

/* A later entry overrides those that it lies within. */
std::vector<controlled> table;

uint32_t look_up(location_t location)
{
    auto found = std::find_if(table.rbegin(), table.rend(), [location](const controlled &entry) {
        return entry.where.holds(location);
    });
    return found == table.rend() ? 0 : found->controls;
}

/* A pattern may name the function, or the file with any number of its directories. */
bool matches(const std::vector<std::string> &patterns, tree function)
{
    const char *file = DECL_SOURCE_FILE(function);
    for (const std::string &pattern : patterns)
        if (!fnmatch(pattern.c_str(), IDENTIFIER_POINTER(DECL_NAME(function)), 0) ||
            (file &&
             (!fnmatch(pattern.c_str(), file, 0) || !fnmatch(("*/" + pattern).c_str(), file, 0))))
            return true;
    return false;
}

uint32_t function_controls(const options &settings, tree function)
{
    bool is_included = settings.included.empty() || matches(settings.included, function);
    return attribute_controls(function) | (settings.force ? CONTROL_FORCE : 0) |
           (is_included ? 0 : CONTROL_NOT_INCLUDED) |
           (matches(settings.excluded, function) ? CONTROL_EXCLUDED : 0);
}

/* The controls that the pragmas give each of `loops`. */
std::vector<uint32_t> assign_pragmas(const extent &body, const std::vector<loop_statement> &loops)
{
    std::vector<uint32_t> own(loops.size());
    for (const pragma &p : take_pragmas(body)) {
        /* A _Pragma's column says nothing of where it stands in its line. */
        auto follows = [&p](const loop_statement &l) {
            return l.whole.file == LOCATION_FILE(p.location) &&
                   position_of(l.location).first >= position_of(p.location).first;
        };
        auto target = std::find_if(loops.begin(), loops.end(), follows);
        if (target == loops.end()) {
            complain_at(p.location, "#pragma gpuloop, which no loop follows");
            continue;
        }
        for (const std::string &array : p.unchanged)
            add_promise(*target, array, p.location);
        uint32_t controls = p.controls;
        int line = position_of(target->location).first;
        bool is_ambiguous =
            target + 1 != loops.end() &&
            (line == position_of(p.location).first
                 ? position_of(target[1].location).first == line
                 : position_of(target[1].location) == position_of(target->location));
        if (is_ambiguous && (controls & CONTROL_INDEPENDENT)) {
            complain_at(p.location, "'independent', since several loops start at the same place; "
                                    "give each a line of its own");
            controls &= ~uint32_t(CONTROL_INDEPENDENT);
        }
        uint32_t &so_far = own[size_t(target - loops.begin())];
        so_far = override_controls(so_far, controls);
    }
    return own;
}

void note_function(void *event_data, void *user_data)
{
    tree function = static_cast<tree>(event_data);
    uint32_t of_function = function_controls(*static_cast<const options *>(user_data), function);
    if (!of_function && !has_pragmas())
        return;
    extent body(DECL_SOURCE_LOCATION(function));
    body.extend(DECL_SAVED_TREE(function));
    body.extend(input_location);
    table.push_back({body, of_function & inherited});

    std::vector<loop_statement> loops = loop_statements(function);
    std::vector<uint32_t> own = assign_pragmas(body, loops);
    for (size_t i = 0; i < loops.size(); i++) {
        uint32_t around = look_up(loops[i].location);
        bool shares_place =
            i > 0 && position_of(loops[i - 1].location) == position_of(loops[i].location);
        uint32_t controls = override_controls(shares_place ? around : around & inherited, own[i]);
        table.push_back({loops[i].whole, controls & ~uint32_t(CONTROL_INDEPENDENT)});
        if (controls & CONTROL_INDEPENDENT)
            table.push_back({loops[i].test, controls});
    }
}

} // namespace

void register_controls(const char *plugin, const options &settings)
{
    register_directives(plugin);
    register_callback(plugin, PLUGIN_PRE_GENERICIZE, note_function,
                      const_cast<options *>(&settings));
}

uint32_t controls_at(location_t location)
{
    if (!in_lto_p)
        return look_up(location);
    /* Loops change shape before the link, so it obeys only what holds back the whole function. */
    tree kept = lookup_attribute(kept_attribute, DECL_ATTRIBUTES(cfun->decl));
    return kept ? uint32_t(tree_to_uhwi(TREE_VALUE(TREE_VALUE(kept)))) : 0;
}

void keep_controls_for_link()
{
    uint32_t restraints = 0;
    for (class loop *l : *get_loops(cfun))
        if (l && loop_outer(l))
            restraints |= look_up(loop_location(l));
    /* Any mode of a loop's own might be stricter than the link's. */
    restraints = (restraints & (CONTROL_OFF | CONTROL_EXCLUDED | CONTROL_NOT_INCLUDED)) |
                 (restraints & (CONTROL_FP_EXACT | CONTROL_FP_LIBM) ? CONTROL_FP_EXACT : 0);
    if (!restraints)
        return;
    tree value = build_tree_list(NULL_TREE, build_int_cst(unsigned_type_node, restraints));
    DECL_ATTRIBUTES(cfun->decl) =
        tree_cons(get_identifier(kept_attribute), value, DECL_ATTRIBUTES(cfun->decl));
    /* Inlining would part the loops from the attribute. */
    DECL_UNINLINABLE(cfun->decl) = !DECL_DISREGARD_INLINE_LIMITS(cfun->decl);
}
