/* multiply.c, for a build that may round differently. */
#define REAL double
#define FILL bench_fill_doubles
#define PRINT(c, count) bench_print_summary("c", c, count)
#include "multiply.c" // NOLINT(bugprone-suspicious-include)
