/* The pragma is read from the preprocessor's hook for unknown pragmas, so the parser never sees it
 * and the program parses exactly as it does without the plugin. */
#include "plugin/gcc/directive.h"

#include "plugin/gcc/options.h"

/* Only the compilers of the C family have these, and the plugin is loaded by lto1 too. */
#pragma GCC visibility push(default)
extern cpp_reader *parse_in __attribute__((weak));
// NOLINTBEGIN(readability-redundant-declaration): these add the attribute
decltype(cpp_get_callbacks) cpp_get_callbacks __attribute__((weak));
decltype(cpp_get_token) cpp_get_token __attribute__((weak));
decltype(cpp_token_as_text) cpp_token_as_text __attribute__((weak));
decltype(_cpp_backup_tokens) _cpp_backup_tokens __attribute__((weak));
// NOLINTEND(readability-redundant-declaration)
#pragma GCC visibility pop

namespace
{

const char *const name = "gpuloop";

std::vector<pragma> pragmas;
decltype(cpp_callbacks::def_pragma) other_pragmas;

/* Unknown words get a warning at `location`, if there is one. */
uint32_t parse_words(const std::string &text, uint32_t allowed, location_t location)
{
    static const std::map<std::string, uint32_t> words = {{"off", CONTROL_OFF},
                                                          {"force", CONTROL_FORCE},
                                                          {"require", CONTROL_REQUIRE},
                                                          {"independent", CONTROL_INDEPENDENT},
                                                          {"fp(exact)", CONTROL_FP_EXACT},
                                                          {"fp(libm)", CONTROL_FP_LIBM},
                                                          {"fp(fast)", CONTROL_FP_FAST}};
    std::vector<const char *> spellings;
    spellings.reserve(words.size());
    for (const auto &word : words)
        spellings.push_back(word.first.c_str());
    uint32_t controls = 0;
    for (const std::string &word : split(text, ", ")) {
        auto known = words.find(word);
        if (known != words.end() && (known->second & allowed))
            controls = override_controls(controls, known->second);
        else if (location && known != words.end())
            complain_at(location, "'" + word + "', which is about one loop; use #pragma gpuloop");
        else if (location)
            complain_at(location, "the unknown word '" + word + "'; " + suggest(word, spellings));
    }
    return controls;
}

std::string spelling(cpp_reader *reader, const cpp_token *token)
{
    return reinterpret_cast<const char *>(cpp_token_as_text(reader, token));
}

/* The rest of the directive, with a space between words but none around parentheses. */
std::string read_words(cpp_reader *reader)
{
    std::string text;
    for (const cpp_token *token; (token = cpp_get_token(reader))->type != CPP_EOF;) {
        if (token->type == CPP_NAME && !text.empty() && text.back() != '(')
            text += ' ';
        if (token->type != CPP_PADDING)
            text += spelling(reader, token);
    }
    return text;
}

/* Cuts each `unchanged(NAMES)` out of `text`, and returns the names. */
std::vector<std::string> take_unchanged(std::string &text, location_t location)
{
    const std::string word = "unchanged";
    std::vector<std::string> names;
    for (size_t start; (start = (" " + text).find(" " + word)) != std::string::npos;) {
        size_t open = start + word.size(), end = text.find(')', open);
        bool has_list = end != std::string::npos && text[open] == '(' && end > open + 1;
        if (!has_list)
            complain_at(location, "'unchanged' without arrays; write unchanged(NAME, ...)");
        for (const std::string &each :
             split(has_list ? text.substr(open + 1, end - open - 1) : "", ", "))
            if (std::all_of(each.begin(), each.end(), [](char c) { return ISIDNUM(c); }))
                names.push_back(each);
            else
                complain_at(location, "'" + each +
                                          "' in unchanged(...); give a variable's or a "
                                          "field's name alone");
        text.erase(start, (has_list ? end + 1 : text.find(' ', open)) - start);
    }
    return names;
}

void read_pragma(cpp_reader *reader, location_t location)
{
    const cpp_token *space = cpp_get_token(reader);
    if (space->type != CPP_NAME || spelling(reader, space) != name) {
        _cpp_backup_tokens(reader, 1);
        if (other_pragmas)
            other_pragmas(reader, location);
        return;
    }
    std::string text = read_words(reader);
    if (text.empty())
        complain_at(location, "#pragma gpuloop, which needs a word such as 'off'");
    std::vector<std::string> unchanged = take_unchanged(text, location);
    uint32_t controls = parse_words(text, UINT32_MAX, location);
    if (controls || !unchanged.empty())
        pragmas.push_back({location, controls, unchanged});
}

void hook_pragmas(void *, void *)
{
    if (!&parse_in || !parse_in || !lang_GNU_C())
        return;
    other_pragmas = cpp_get_callbacks(parse_in)->def_pragma;
    cpp_get_callbacks(parse_in)->def_pragma = read_pragma;
}

void report_stray_pragmas(void *, void *)
{
    for (const pragma &stray : pragmas)
        if (!seen_error())
            complain_at(stray.location, "#pragma gpuloop, which is outside any function");
}

uint32_t parse_arguments(tree arguments, location_t location)
{
    uint32_t controls = 0;
    for (; arguments; arguments = TREE_CHAIN(arguments))
        if (TREE_CODE(TREE_VALUE(arguments)) == STRING_CST)
            controls = override_controls(
                controls, parse_words(TREE_STRING_POINTER(TREE_VALUE(arguments)),
                                      CONTROL_OFF | CONTROL_FORCE | CONTROL_FP, location));
        else if (location)
            complain_at(location, "an argument of the gpuloop attribute that is not a string");
    return controls;
}

tree check_attribute(tree *node, tree, tree arguments, int, bool *ignore)
{
    *ignore = TREE_CODE(*node) != FUNCTION_DECL;
    if (*ignore)
        complain_at(input_location, "the gpuloop attribute, which is for functions");
    else
        parse_arguments(arguments, DECL_SOURCE_LOCATION(*node));
    return NULL_TREE;
}

void add_attribute(void *, void *)
{
    static attribute_spec attribute = {};
    attribute.name = name;
    attribute.max_length = -1;
    attribute.handler = check_attribute;
    register_attribute(&attribute);
}

} // namespace

void register_directives(const char *plugin)
{
    /* Under -E no unit starts, and the pragma is copied to the output. */
    register_callback(plugin, PLUGIN_START_UNIT, hook_pragmas, nullptr);
    register_callback(plugin, PLUGIN_FINISH_UNIT, report_stray_pragmas, nullptr);
    register_callback(plugin, PLUGIN_ATTRIBUTES, add_attribute, nullptr);
}

bool has_pragmas()
{
    return !pragmas.empty();
}

std::vector<pragma> take_pragmas(const extent &within)
{
    auto inside = std::stable_partition(pragmas.begin(), pragmas.end(),
                                        [&](const pragma &p) { return !within.holds(p.location); });
    std::vector<pragma> taken(inside, pragmas.end());
    pragmas.erase(inside, pragmas.end());
    return taken;
}

uint32_t attribute_controls(tree function)
{
    uint32_t controls = 0;
    for (tree found = lookup_attribute(name, DECL_ATTRIBUTES(function)); found;
         found = lookup_attribute(name, TREE_CHAIN(found)))
        controls =
            override_controls(controls, parse_arguments(TREE_VALUE(found), UNKNOWN_LOCATION));
    return controls;
}

uint32_t override_controls(uint32_t outer, uint32_t inner)
{
    return (inner & CONTROL_FP ? outer & ~uint32_t(CONTROL_FP) : outer) | inner;
}
