/* multiply.c in single precision, for a build that may round differently. */
#define REAL float
#define FILL bench_fill_floats
#define PRINT(c, count) bench_print_float_summary("c", c, count)
#include "multiply.c" // NOLINT(bugprone-suspicious-include)
