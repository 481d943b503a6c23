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
static unsigned tally[8];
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

static inline unsigned next_random(unsigned *seed)
{
    return (*seed = *seed * 1664525 + 1013904223) >> 16;
}

static inline W bounced(const struct pair *ray, int depth, unsigned *seed);

static inline W scattered(const struct pair *ray, int depth, unsigned *seed)
{
    W light = ray->x;
    for (unsigned k = next_random(seed) % 3; k > 0; k--)
        light += bounced(&(struct pair){ray->y, light / 4}, depth - 1, seed);
    return light;
}

static inline W bounced(const struct pair *ray, int depth, unsigned *seed)
{
    return depth > 0 ? scattered(ray, depth, seed) / 2 : (W)ray->y;
}

struct link {
    T value;
    const struct link *next;
};

static struct link links[5] = {
    {7, links + 3}, {2, NULL}, {5, links + 1}, {1, links + 4}, {9, links + 2}};

static inline W first_above(const struct link *link, W x)
{
    while (link && !((W)link->value > x))
        link = link->next;
    return link ? link->value : 0;
}

/* Large enough for its pages to be watched, and changed where no region can see. */
enum { LARGE = 1 << 17 };
static T large[LARGE];

__attribute__((noipa)) static void change_large(int place, T value)
{
    *(volatile T *)&large[place * 977 % LARGE] = value;
}

static inline int searched(const int *sorted, int count, int key)
{
    int lo = 0;
    for (int hi = count; hi - lo > 1;)
        *(sorted[(lo + hi) / 2] > key ? &hi : &lo) = (lo + hi) / 2;
    return lo;
}

static inline int bisected(const int *sorted, int count, int key)
{
    int lo = 0, hi = count - 1;
    while (lo < hi) {
        int middle = (lo + hi) / 2;
        if (sorted[middle] == key + 1)
            break;
        if (sorted[middle] < key)
            lo = middle + 1;
        else
            hi = middle;
    }
    return lo;
}

static inline W branched(W x, int depth)
{
    W above = first_above(links, x), sum = 0;
    int at = position_in_table((T)(depth * 2));
    if (depth > 0)
        sum = branched(above, depth - 1) / 2;
    for (int k = 0; k < at; k++)
        sum += (W)table[k];
    return depth > 1 ? sum + branched(sum / 8, depth - 2) + above : sum;
}

/* Each level works on the first half of the rows of the one above. */
static inline void levels(T *to, const T *from, int rows, int columns, int visits)
{
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            to[i * columns + j] = (W)to[i * columns + j] / 2 + (W)from[i * columns + j];
    for (int visit = 0; visit < visits && rows > 3; visit++)
        levels(to + columns, from, rows / 4, columns, visits);
    for (int j = 0; j < columns && rows > 0; j++)
        to[j] = (W)to[j] + (W)rows;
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
        KEEP(scratch[slot]), keep_integer(tally[slot]);                                            \
    }
