#include "plugin/gcc/dump.h"

namespace
{

void write_file(const options &settings, const std::string &suffix, const char *contents)
{
    const std::string &directory = settings.dump_directory;
    if (directory.empty())
        return;
    for (size_t end = 0; end != std::string::npos;) {
        end = directory.find('/', end + 1);
        mkdir(directory.substr(0, end).c_str(), 0777);
    }
    const char *source = DECL_SOURCE_FILE(cfun->decl);
    std::string path = directory + "/" + (source ? lbasename(source) : "unknown") + "." +
                       function_name(cfun) + suffix;
    FILE *file = fopen(path.c_str(), "w");
    bool written = file && fputs(contents, file) >= 0;
    if (!file || fclose(file) || !written)
        fnotice(stderr, "gpuloop: warning: cannot write %s: %s\n", path.c_str(), xstrerror(errno));
}

} // namespace

void dump_kernels(const options &settings, const region_code &code)
{
    for (uint32_t i = 0; i < code.sources.count; i++)
        write_file(settings, "." + std::string(code.source_names.items[i]) + ".cl",
                   code.sources.items[i]);
}

void dump_trace(const options &settings, const text &trace)
{
    if (trace.length)
        write_file(settings, ".ir", trace.chars);
}
