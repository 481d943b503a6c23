/* Arguments, seeded data, timing and output for the benchmarks.
 *
 * bench.c is built without the plugin, so a program's log holds only its own loops, and the
 * compiler cannot move work across the timer. Every failure ends the program with a message. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

/* argv[index] as a positive int, or `fallback` if there are fewer arguments. */
int bench_size(int argc, char **argv, int index, int fallback);

/* Zeroed malloc'd memory whose pages have been touched. The caller frees it. */
void *bench_allocate(size_t count, size_t element_bytes);

/* Uniform values in [lo, hi]. Equal seeds give equal sequences. */
double bench_random(unsigned long long *seed, double lo, double hi);
void bench_fill_doubles(double *values, size_t count, unsigned seed, double lo, double hi);
void bench_fill_floats(float *values, size_t count, unsigned seed, double lo, double hi);
void bench_fill_bytes(unsigned char *values, size_t count, unsigned seed, int lo, int hi);

/* Times the hot part:
 *
 *     do {
 *         reset what the hot part both reads and writes;
 *         bench_start();
 *         the hot part;
 *     } while (bench_repeat());
 *
 * It repeats until BENCH_WARM_S seconds have passed, then BENCH_REPEATS more times (both 0 if
 * unset), and prints "time: calls N first SECONDS best SECONDS" on stderr. */
void bench_start(void);
bool bench_repeat(void);

/* Prints a hash of every bit. */
void bench_print_checksum(const char *name, const void *data, size_t size_bytes);

/* Prints the root mean square and a few of the values, for comparison within a tolerance. */
void bench_print_summary(const char *name, const double *values, size_t count);
void bench_print_float_summary(const char *name, const float *values, size_t count);

#endif
