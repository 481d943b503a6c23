#include "plugin/gcc/options.h"

#include <dlfcn.h>

namespace
{

const char *const usage =
    "gpuloop arguments, each as -fplugin-arg-gpuloop-NAME[=VALUE]:\n"
    "  fp=exact       results are bit-identical to the plain build's (the default)\n"
    "  fp=libm        also allow the device's sin, exp, pow and the like\n"
    "  fp=fast        also allow reordered sums and fused multiply-add (implied by -ffast-math)\n"
    "  include=NAMES  offload only in these files and functions; commas and wildcards work\n"
    "  exclude=NAMES  offload nothing in these files and functions\n"
    "  force          offload every loop that can be, however small; for testing\n"
    "  advice         time every loop into GPULOOP_LOG, for gpuloop-report to rank obstacles\n"
    "  dump=DIR       write each kernel's OpenCL C, and each stage's IR, to DIR\n"
    "  help           list the arguments\n"
    "Before a loop: #pragma gpuloop off|force|require|independent|fp(MODE)\n"
    "Add -fopt-info-loop-optimized or -fopt-info-loop-missed for a remark on each loop.\n";

void complain(const std::string &problem)
{
    fnotice(stderr, "gpuloop: warning: ignoring %s\n", problem.c_str());
}

void parse_fp(options &result, const std::string &value)
{
    const std::map<std::string, gpuloop_fp> modes = {
        {"exact", GPULOOP_FP_EXACT}, {"libm", GPULOOP_FP_LIBM}, {"fast", GPULOOP_FP_FAST}};
    auto mode = modes.find(value);
    if (mode == modes.end()) {
        complain("fp=" + value + ", which is none of exact, libm and fast; " +
                 suggest(value, {"exact", "libm", "fast"}));
        return;
    }
    result.fp = mode->second;
    result.fp_given = true;
}

void parse_patterns(std::vector<std::string> &patterns, const std::string &key,
                    const std::string &value)
{
    if (value.empty())
        complain(key + ", which needs a file or function, as in " + key + "=solver.c");
    for (const std::string &pattern : split(value, ","))
        patterns.push_back(pattern);
}

std::string runtime_beside_plugin()
{
    Dl_info self;
    if (!dladdr(usage, &self) || !self.dli_fname)
        return GPULOOP_SONAME;
    char *real = lrealpath(self.dli_fname);
    std::string path(real, size_t(lbasename(real) - real));
    free(real);
    return path + GPULOOP_SONAME;
}

} // namespace

options parse_options(const plugin_name_args &info)
{
    options result;
    result.runtime_path = runtime_beside_plugin();
    for (int i = 0; i < info.argc; i++) {
        std::string key = info.argv[i].key, value = info.argv[i].value ? info.argv[i].value : "";
        if (key == "fp")
            parse_fp(result, value);
        else if (key == "dump" && value.empty())
            complain("dump, which needs a directory, as in dump=DIR");
        else if (key == "dump")
            result.dump_directory = value;
        else if (key == "include")
            parse_patterns(result.included, key, value);
        else if (key == "exclude")
            parse_patterns(result.excluded, key, value);
        else if (key == "force")
            result.force = true;
        else if (key == "advice")
            result.advice = true;
        else if (key == "help")
            fputs(usage, stderr);
        else
            complain("the unknown argument '" + key + "'; " +
                     suggest(key, {"fp", "include", "exclude", "force", "advice", "dump", "help"}));
    }
    return result;
}

void complain_at(location_t location, const std::string &problem)
{
    expanded_location at = expand_location(location);
    fnotice(stderr, "%s:%d: warning: gpuloop: ignoring %s\n", at.file, at.line, problem.c_str());
}

std::string suggest(const std::string &word, const std::vector<const char *> &choices)
{
    auto_vec<const char *> candidates;
    for (const char *choice : choices)
        candidates.safe_push(choice);
    const char *closest = find_closest_string(word.c_str(), &candidates);
    return closest ? std::string("did you mean '") + closest + "'?"
                   : "see -fplugin-arg-gpuloop-help";
}

std::vector<std::string> split(const std::string &text, const char *separators)
{
    std::vector<std::string> pieces;
    for (size_t start = 0, end; start < text.size(); start = end + 1) {
        end = std::min(text.find_first_of(separators, start), text.size());
        if (end > start)
            pieces.push_back(text.substr(start, end - start));
    }
    return pieces;
}

float_rules current_float_rules()
{
    bool has_fma = direct_internal_fn_supported_p(IFN_FMA, double_type_node, OPTIMIZE_FOR_BOTH);
    bool fuses = has_fma && flag_fp_contract_mode == FP_CONTRACT_FAST && optimize &&
                 flag_expensive_optimizations;
    return {flag_associative_math != 0, fuses};
}

const char *current_function_obstacle()
{
    if (POINTER_SIZE != 64 || BYTES_BIG_ENDIAN)
        return "the target is not 64-bit and little-endian";
    if (targetm.c.excess_precision(EXCESS_PRECISION_TYPE_IMPLICIT) ==
        FLT_EVAL_METHOD_PROMOTE_TO_LONG_DOUBLE)
        return "the target computes in extended precision; build with -mfpmath=sse";
    if (flag_sanitize &
        (SANITIZE_ADDRESS | SANITIZE_THREAD | SANITIZE_HWADDRESS | SANITIZE_UNDEFINED))
        return "a sanitizer could not watch the device; build without -fsanitize";
    if (flag_trapv || cfun->can_throw_non_call_exceptions)
        return "arithmetic may trap; build without -ftrapv and -fnon-call-exceptions";
    if (profile_arc_flag || flag_branch_probabilities)
        return "the build counts branches, which the device does not";
    const char *driver_flags = getenv("COLLECT_GCC_OPTIONS");
    if (driver_flags &&
        (strstr(driver_flags, "'-static'") || strstr(driver_flags, "'-static-pie'")))
        return "a static program cannot load the runtime; link without -static";
    if (cfun->calls_setjmp || cfun->has_nonlocal_label)
        return "its function calls setjmp or has a non-local label; move the loop to a function of "
               "its own";
    return nullptr;
}
