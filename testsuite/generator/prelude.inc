/* Opens each generated program, after it has defined T, the type of its elements, and W, the type
 * of its arithmetic, which is T or unsigned so that nothing overflows. */
#include "harness.h"

/* The library's headers would take a third of the compile time. */
double sqrt(double), fabs(double), floor(double), round(double), fma(double, double, double);
double fmin(double, double), fmax(double, double);
float sqrtf(float);
int abs(int), printf(const char *, ...);
void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t);
_Noreturn void abort(void);

#define IS_FLOAT ((T)0.5 != 0)
#define KEEP(value) (IS_FLOAT ? keep_float(value) : keep_integer(value))

struct grid {
    int rows, cols;
    T *in, *out;
};

struct pair {
    T x, y;
};

static W total;
static T scratch[8];
static const T table[8] = {3, 1, 4, 1, 5, 9, 2, 6};

static inline W larger(W x, W y)
{
    if (x > y)
        return x;
    return y;
}

static inline struct pair ordered(T x, T y)
{
    return x < y ? (struct pair){x, y} : (struct pair){y, x};
}

static inline void add_to(T *place, W amount)
{
    *place = (W)*place + amount;
}

static inline W horner(W x, int degree)
{
    return degree ? 1 + x * horner(x, degree - 1) : 2;
}

static inline W halved(W x, int times)
{
    return times <= 0 || x < 1 ? x : halved(x / 2, times - 1);
}

static inline int position_in_table(T x)
{
    for (int i = 0; i < 8; i++)
        if (table[i] > x)
            return i;
    return 8;
}

static inline void swap(T **x, T **y)
{
    T *old = *x;
    *x = *y;
    *y = old;
}

#define BEGIN_CASE(shape) BEGIN_CASE_AT(shape, __LINE__)
#define BEGIN_CASE_AT(shape, line) BEGIN_NUMBERED_CASE(shape, line)
#define BEGIN_NUMBERED_CASE(shape, line)                                                           \
    static void case_##line(const struct harness_input *input);                                    \
    __attribute__((constructor)) static void add_##line(void)                                      \
    {                                                                                              \
        harness_add(                                                                               \
            (struct harness_case){__BASE_FILE__, line, shape, sizeof(T), IS_FLOAT, case_##line});  \
    }                                                                                              \
    static void case_##line(const struct harness_input *input)                                     \
    {                                                                                              \
        int n = input->n, m = input->m, *bins = input->bins;                                       \
        const int *any = input->any, *each = input->each;                                          \
        T *a = input->arrays[0], *b = input->arrays[1], *c = input->arrays[2];                     \
        T *a_rows[HARNESS_MAX_SIDE], *c_rows[HARNESS_MAX_SIDE], *optional = m & 1 ? a : NULL;      \
        struct grid grid = {n, m, a, c}, *g = &grid;                                               \
        for (volatile int row = 0; shape != LINE && row < n; row++) {                              \
            a_rows[row] = a + row * m;                                                             \
            c_rows[row] = c + (n - 1 - row) * m;                                                   \
        }                                                                                          \
        W sum = 1, product = 1;                                                                    \
        T best = 2, last = 3;                                                                      \
        long count = -5;                                                                           \
        int k = 0, where = -1, flag = m & 2;                                                       \
        unsigned char narrow = 200;                                                                \
        _Bool all = 1;

#define END_CASE                                                                                   \
    KEEP(sum), KEEP(product), KEEP(best), KEEP(last), KEEP(total);                                 \
    keep_integer(count), keep_integer(k), keep_integer(where), keep_integer(flag);                 \
    keep_integer(narrow), keep_integer(all);                                                       \
    for (int slot = 0; slot < 8; slot++)                                                           \
        KEEP(scratch[slot]);                                                                       \
    }
