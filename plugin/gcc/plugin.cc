/* The entry point: checks GCC's version, reads the arguments and registers the passes. */
#include "plugin/gcc/control.h"
#include "plugin/gcc/openmp.h"
#include "plugin/gcc/pass.h"
#include "plugin/gcc/spill.h"

#include "plugin-version.h"

#define EXPORTED __attribute__((visibility("default")))

EXPORTED int plugin_is_GPL_compatible;

namespace
{

void add_pass(const char *plugin, opt_pass *pass, pass_positioning_ops where, const char *reference)
{
    register_pass_info position = {pass, reference, 1, where};
    register_callback(plugin, PLUGIN_PASS_MANAGER_SETUP, nullptr, &position);
}

/* Without the options that name folders, which differ once a compiler has been relocated. */
std::vector<std::string> configuration_of(const plugin_gcc_version &version)
{
    std::vector<std::string> words = split(version.configuration_arguments, " ");
    words.erase(
        std::remove_if(words.begin(), words.end(),
                       [](const std::string &word) { return word.find('/') != std::string::npos; }),
        words.end());
    return words;
}

bool is_built_for(const plugin_gcc_version &running)
{
    plugin_gcc_version built_for = gcc_version, release = running;
    release.configuration_arguments = built_for.configuration_arguments;
    return plugin_default_version_check(&release, &built_for) &&
           configuration_of(running) == configuration_of(built_for);
}

} // namespace

EXPORTED int plugin_init(plugin_name_args *info, plugin_gcc_version *version)
{
    if (!is_built_for(*version)) {
        fnotice(
            stderr,
            "gpuloop: warning: this plugin was built for GCC %s, not for this build of GCC %s, and "
            "offloads nothing; configure it with --with-gcc=COMPILER\n",
            gcc_version.basever, version->basever);
        return 0;
    }
    static const options settings = parse_options(*info);
    static plugin_info about = {GPULOOP_VERSION,
                                "Runs loop nests on the GPU; see -fplugin-arg-gpuloop-help"};
    register_callback(info->base_name, PLUGIN_INFO, nullptr, &about);

    register_controls(info->base_name, settings);
    register_callback(info->base_name, PLUGIN_PRE_GENERICIZE, note_openmp_loops, nullptr);
    /* The last point at which a loop under a directive is still a loop. */
    add_pass(info->base_name, make_openmp_pass(), PASS_POS_INSERT_BEFORE, "omplower");
    /* Every body is in SSA form here, even at -O0, and loops still have their source shape. */
    add_pass(info->base_name, make_offload_pass(settings, false), PASS_POS_INSERT_AFTER,
             "opt_local_passes");
    /* The first point of a link at which bodies from other files can be read. */
    add_pass(info->base_name, make_offload_pass(settings, true), PASS_POS_INSERT_BEFORE,
             "simdclone");
    /* After this, nothing loses by not knowing what comes back from the stack. */
    add_pass(info->base_name, make_spill_pass(), PASS_POS_INSERT_AFTER, "optimized");
    return 0;
}
