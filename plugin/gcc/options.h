/* The plugin's arguments, and what GCC's own flags allow in a function. */
#ifndef GPULOOP_GCC_OPTIONS_H
#define GPULOOP_GCC_OPTIONS_H

#include "plugin/gcc/gcc.h"

struct options {
    gpuloop_fp fp = GPULOOP_FP_EXACT;
    bool fp_given = false;
    bool advice = false, force = false;
    std::vector<std::string> included, excluded; /* patterns for files and functions */
    std::string dump_directory;
    std::string runtime_path; /* beside the plugin */
};

/* Reports a bad argument as a warning, since the plugin never fails a build. */
options parse_options(const plugin_name_args &info);

/* Warns that `problem` is ignored, in a way that -Werror cannot turn into a failure. */
void complain_at(location_t location, const std::string &problem);
/* What to tell a user who wrote `word` where one of `choices` belongs. */
std::string suggest(const std::string &word, const std::vector<const char *> &choices);
/* Leaves out empty pieces. */
std::vector<std::string> split(const std::string &text, const char *separators);

/* How a function's floating point may be compiled. Code moves only between equal rules. */
struct float_rules {
    bool reassociates, contracts;

    int key() const
    {
        return 2 * int(reassociates) + int(contracts);
    }
};

/* These two are about cfun. */
float_rules current_float_rules();
/* Why none of its loops can be offloaded, or null. */
const char *current_function_obstacle();

#endif
