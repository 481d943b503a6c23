/* One executable that holds every program of the sweep, so that a device starts once for all.
 *
 *     choice sweep LONGEST_S        times each line "PROGRAM SIZE ARGUMENT..." of standard input,
 *                                   but for sizes whose call would take longer than that
 *     choice auto LONGEST_S       the same, without forcing any side
 *     choice each                 makes one call for each such line
 *     choice once PROGRAM ARGUMENT...     makes one call, and says whether threads were started
 *
 * The programs are compiled with their `main` and some of bench.h renamed to what is defined here.
 * Inputs repeat a short random sequence and outputs are not hashed, which would take far longer
 * than the loops do. ../run checks the outputs. */
#include "bench.h"
#include "cost-model/train/point.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <unistd.h>

enum { MAX_WORDS = 8, NAME_BYTES = 64, PATTERN_COUNT = 16411, PARALLEL_BYTES = 32 << 20 };

static bool is_sweeping;

/* Fills all of `data` with copies of its first `period_bytes`. */
static void repeat(unsigned char *data, size_t period_bytes, size_t size_bytes)
{
#pragma omp parallel for if (is_sweeping && size_bytes > PARALLEL_BYTES)
    for (size_t at = period_bytes; at < size_bytes; at += period_bytes)
        memcpy(data + at, data, size_bytes - at < period_bytes ? size_bytes - at : period_bytes);
}

static size_t period(size_t count)
{
    return count < PATTERN_COUNT ? count : PATTERN_COUNT;
}

void *choice_allocate(size_t count, size_t element_bytes)
{
    unsigned char *data = malloc(count * element_bytes + 1);
    if (!data) {
        fprintf(stderr, "no memory for %zu elements of %zu bytes\n", count, element_bytes);
        exit(1);
    }
    memset(data, 0, period(count) * element_bytes);
    repeat(data, PATTERN_COUNT * element_bytes, count * element_bytes);
    return data;
}

void choice_fill_doubles(double *values, size_t count, unsigned seed, double lo, double hi)
{
    bench_fill_doubles(values, period(count), seed, lo, hi);
    repeat((unsigned char *)values, PATTERN_COUNT * sizeof *values, count * sizeof *values);
}

void choice_fill_floats(float *values, size_t count, unsigned seed, double lo, double hi)
{
    bench_fill_floats(values, period(count), seed, lo, hi);
    repeat((unsigned char *)values, PATTERN_COUNT * sizeof *values, count * sizeof *values);
}

void choice_fill_bytes(unsigned char *values, size_t count, unsigned seed, int lo, int hi)
{
    bench_fill_bytes(values, period(count), seed, lo, hi);
    repeat(values, PATTERN_COUNT, count);
}

void choice_print_checksum(const char *name, const void *data, size_t size_bytes)
{
    (void)name, (void)data, (void)size_bytes;
}

void choice_print_summary(const char *name, const double *values, size_t count)
{
    (void)name, (void)values, (void)count;
}

void choice_print_float_summary(const char *name, const float *values, size_t count)
{
    (void)name, (void)values, (void)count;
}

bool choice_repeat(void)
{
    return is_sweeping && point_repeat();
}

static int run_program(int count, char **words)
{
    char symbol[NAME_BYTES];
    int (*program)(int, char **) = NULL;
    snprintf(symbol, sizeof symbol, "%s_main", words[0]);
    for (char *dash = symbol; (dash = strchr(dash, '-'));)
        *dash = '_';
    *(void **)&program = dlsym(dlopen(NULL, RTLD_NOW), symbol);
    if (!program)
        fprintf(stderr, "there is no program called %s\n", words[0]);
    return program ? program(count, words) : 2;
}

/* The baselines are built without the runtime. */
static cost_sampler *find_sampler(void)
{
    cost_sampler *sampler = NULL;
#ifdef CHOICE_GPULOOP
    void *runtime = dlopen("libgpuloop.so.1", RTLD_NOW);
    if (runtime)
        *(void **)&sampler = dlsym(runtime, "gpuloop_take_sample");
    if (!sampler) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    sampler(&(struct cost_sample){0}, SIDE_ORIGINAL);
#endif
    return sampler;
}

/* With no `longest_s`, nothing is timed. */
static int sweep(double longest_s)
{
    is_sweeping = longest_s > 0;
    cost_sampler *sampler = is_sweeping ? find_sampler() : NULL;
    char line[256];
    int status = 0;
    /* Freed memory stays mapped, so that only the first large size pays for page faults. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    while (!status && fgets(line, sizeof line, stdin)) {
        char *words[MAX_WORDS + 1] = {0};
        int count = 0;
        while (count < MAX_WORDS && (words[count] = strtok(count ? NULL : line, " \n")))
            count++;
        if (count < 2 ||
            (is_sweeping && !point_open(words[0], strtod(words[1], NULL), longest_s, sampler)))
            continue;
        words[1] = words[0];
        status = run_program(count - 1, words + 1);
    }
    /* Without the runtime's exit handler, so that no sweep leaves history for the next. */
    fflush(stdout);
    _exit(status);
}

int main(int argc, char **argv)
{
    bool is_auto = argc == 3 && strcmp(argv[1], "auto") == 0;
    if (is_auto)
        point_keep_to_auto();
    if (is_auto || (argc == 3 && strcmp(argv[1], "sweep") == 0))
        return sweep(strtod(argv[2], NULL));
    if (argc == 2 && strcmp(argv[1], "each") == 0)
        return sweep(0);
    if (argc < 3 || strcmp(argv[1], "once") != 0) {
        fprintf(stderr,
                "usage: %s sweep LONGEST_S | auto LONGEST_S | each | once PROGRAM ARGUMENT...\n",
                argv[0]);
        return 2;
    }
    int status = run_program(argc - 2, argv + 2);
    fprintf(stderr, "%s\n", __libc_single_threaded ? "original" : "threads");
    return status;
}
