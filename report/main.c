/* gpuloop-report: says what ran where, why, and what it saved. */
#include "report/print.h"
#include "report/reader.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { EXIT_USAGE = 2 };

static const char usage[] =
    "Usage: gpuloop-report [--json] [--html FILE [--source-dir DIR]] [--trace FILE] LOG...\n"
    "Ranks a program's loops by time: where each ran, why, and what that saved.\n"
    "A LOG is written by running the program with GPULOOP_LOG=LOG; - is standard input.\n"
    "Several logs, runs and processes are merged.\n"
    "\n"
    "  --json            print the report as JSON\n"
    "  --html FILE       also write it as one self-contained web page\n"
    "  --source-dir DIR  where the compiler ran, for the page's source excerpts\n"
    "  --trace FILE      also write a timeline, which Perfetto opens\n"
    "  --help            show this text\n"
    "  --version         show the version\n";

struct options {
    bool json;
    const char *html, *trace, *source_dir;
    char **logs; /* ends with null */
};

static int misuse(const char *complaint)
{
    if (complaint)
        (void)fprintf(stderr, "gpuloop-report: %s\n", complaint);
    (void)fputs("Try 'gpuloop-report --help'.\n", stderr);
    return EXIT_USAGE;
}

static bool failed(const char *path, const char *cause)
{
    (void)fprintf(stderr, "gpuloop-report: %s: %s\n", path, cause);
    return false;
}

/* In "--html *.jsonl" the first log would be taken for the page. A timeline is JSON too. */
static bool looks_like_a_log(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    char start[16] = {0};
    bool log = fread(start, 1, sizeof start - 1, file) > 0 && strchr(start, '{') &&
               !strstr(start, "displayTime");
    (void)fclose(file);
    return log;
}

static bool close_output(FILE *file, const char *path)
{
    bool written = !ferror(file);
    return (fclose(file) == 0 && written) || failed(path, strerror(errno));
}

static bool write_page(const struct options *options, const struct summary *summary)
{
    FILE *page = fopen(options->html, "we");
    if (!page)
        return failed(options->html, strerror(errno));
    print_html(page, summary, options->source_dir);
    return close_output(page, options->html);
}

static bool print_report(const struct options *options, const struct summary *summary)
{
    if (!options->json)
        print_text(stdout, summary);
    else if (!print_json(stdout, summary))
        return failed("--json", strerror(ENOMEM));
    if (fflush(stdout) != 0 || ferror(stdout))
        return failed("standard output", strerror(errno));
    return !options->html || write_page(options, summary);
}

static bool read_logs(const struct options *options, struct summary *summary)
{
    FILE *timeline = options->trace ? fopen(options->trace, "we") : NULL;
    bool well = !options->trace || timeline || failed(options->trace, strerror(errno));
    struct trace trace = timeline ? trace_begin(timeline) : (struct trace){0};
    for (char **log = options->logs; *log; log++) {
        const char *cause = reader_read(*log, summary, timeline ? &trace : NULL);
        if (cause)
            well = failed(*log, cause);
    }
    if (!timeline)
        return well;
    trace_end(&trace);
    return close_output(timeline, options->trace) && well;
}

static bool report(const struct options *options)
{
    static struct summary summary;
    bool well = read_logs(options, &summary);
    summary_rank(&summary);
    if (summary.records + summary.note_count > 0 || (well && summary.bad_line_count == 0))
        well &= print_report(options, &summary);
    else
        well = false;
    print_bad_lines(stderr, &summary);
    summary_free(&summary);
    return well;
}

int main(int argc, char **argv)
{
    static const struct option known[] = {{"json", no_argument, NULL, 'j'},
                                          {"html", required_argument, NULL, 'H'},
                                          {"source-dir", required_argument, NULL, 's'},
                                          {"trace", required_argument, NULL, 't'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'v'},
                                          {NULL, 0, NULL, 0}};
    struct options options = {.source_dir = "."};
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        switch (option) {
        case 'j':
            options.json = true;
            break;
        case 'H':
            options.html = optarg;
            break;
        case 's':
            options.source_dir = optarg;
            break;
        case 't':
            options.trace = optarg;
            break;
        case 'h':
            return fputs(usage, stdout) < 0;
        case 'v':
            return puts("gpuloop-report " GPULOOP_VERSION) < 0;
        default:
            return misuse(NULL);
        }
    }
    options.logs = argv + optind;
    if (options.html && looks_like_a_log(options.html))
        return misuse("--html would overwrite a log; name the page first, then the logs");
    if (options.trace && looks_like_a_log(options.trace))
        return misuse("--trace would overwrite a log; name the timeline first, then the logs");
    if (!*options.logs)
        return misuse("name a log; running a program with GPULOOP_LOG=FILE writes one");
    return report(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
}
