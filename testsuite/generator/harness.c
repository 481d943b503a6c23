#define _DEFAULT_SOURCE
#include "harness.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MAX_CASES = 1024,
    MAX_ELEMENTS = HARNESS_MAX_SIDE * HARNESS_MAX_SIDE,
    /* A multiple of every page size, with room for the largest array. */
    SLAB_BYTES = 1 << 16
};

enum layout { APART, B_IS_A, C_IS_A, C_IS_B, B_AFTER_A, A_AFTER_C };
enum flavour { RANDOM, FEW_VALUES, SPECIAL, RISING };

static const struct trial {
    int length, n, m; /* of a LINE, and of the other shapes */
    enum layout layout;
    enum flavour flavour;
} trials[] = {
    {300, 19, 33, APART, RANDOM},   {1000, 70, 67, APART, FEW_VALUES},
    {257, 33, 9, APART, SPECIAL},   {513, 17, 17, APART, RISING},
    {0, 0, 5, APART, RANDOM},       {1, 1, 1, APART, SPECIAL},
    {2, 5, 0, APART, RANDOM},       {3, 2, 40, APART, FEW_VALUES},
    {7, 3, 1, APART, SPECIAL},      {256, 16, 12, APART, RANDOM},
    {300, 19, 33, B_IS_A, RANDOM},  {300, 19, 33, C_IS_A, FEW_VALUES},
    {300, 19, 33, C_IS_B, RANDOM},  {300, 19, 33, B_AFTER_A, RANDOM},
    {64, 9, 10, A_AFTER_C, RANDOM},
};

static struct harness_case cases[MAX_CASES];
static size_t case_count;
static uint64_t checksum, random_state;

void harness_add(struct harness_case added)
{
    if (case_count == MAX_CASES)
        abort();
    cases[case_count++] = added;
}

void keep_integer(unsigned long value)
{
    checksum = (checksum ^ checksum >> 29 ^ value) * UINT64_C(0x9e3779b97f4a7c15) + 1;
}

void keep_float(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    keep_integer(isnan(value) ? 1 : bits);
}

static uint32_t draw(void)
{
    random_state = random_state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(random_state >> 32);
}

static double float_for(enum flavour flavour, size_t index)
{
    static const double specials[] = {NAN,          INFINITY,     -INFINITY, -0.0,   0.0,
                                      DBL_TRUE_MIN, FLT_TRUE_MIN, -DBL_MIN,  FLT_MAX};
    if (flavour == SPECIAL && draw() % 4 == 0)
        return specials[draw() % (sizeof specials / sizeof *specials)];
    if (flavour == RISING)
        return (double)(draw() % 200 ? index : index / 2) + 1;
    return flavour == FEW_VALUES ? (double)(draw() % 5) : draw() / 4e7 - 20;
}

static uint64_t integer_for(enum flavour flavour, size_t index, size_t size_bytes)
{
    uint64_t bits = (uint64_t)draw() << 32;
    bits |= draw();
    if (flavour == SPECIAL && draw() % 2) /* next to the type's signed or unsigned limit */
        return ((bits >> 8 & 1) << (8 * size_bytes - 1)) - (bits & 1);
    return flavour == SPECIAL ? bits : (uint64_t)(int64_t)float_for(flavour, index);
}

static void fill(const struct harness_case *c, char *array, size_t count, enum flavour flavour)
{
    for (size_t i = 0; i < count; i++) {
        if (c->is_float && c->element_bytes == sizeof(float)) {
            ((float *)array)[i] = (float)float_for(flavour, i);
        } else if (c->is_float) {
            ((double *)array)[i] = float_for(flavour, i);
        } else {
            uint64_t bits = integer_for(flavour, i, c->element_bytes);
            memcpy(array + i * c->element_bytes, &bits, c->element_bytes);
        }
    }
}

static void keep_slab(const struct harness_case *c, const char *slab)
{
    if (c->is_float && c->element_bytes == sizeof(float))
        for (size_t i = 0; i < SLAB_BYTES / sizeof(float); i++)
            keep_float(((const float *)slab)[i]);
    else if (c->is_float)
        for (size_t i = 0; i < SLAB_BYTES / sizeof(double); i++)
            keep_float(((const double *)slab)[i]);
    else
        for (size_t i = 0; i < SLAB_BYTES / sizeof(uint64_t); i++)
            keep_integer(((const uint64_t *)slab)[i]);
}

static char *slab_between_guard_pages(void)
{
    char *all = mmap(NULL, 3 * SLAB_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (all == MAP_FAILED || mprotect(all + SLAB_BYTES, SLAB_BYTES, PROT_READ | PROT_WRITE)) {
        perror("harness");
        exit(2);
    }
    return all + SLAB_BYTES;
}

static void overlap(struct harness_input *input, enum layout layout, size_t element_bytes)
{
    void **arrays = input->arrays;
    if (layout == B_IS_A || layout == B_AFTER_A)
        arrays[1] = (char *)arrays[0] + (layout == B_AFTER_A ? element_bytes : 0);
    else if (layout == C_IS_A || layout == C_IS_B)
        arrays[2] = arrays[layout == C_IS_B];
    else if (layout == A_AFTER_C)
        arrays[0] = (char *)arrays[2] + element_bytes;
}

/* FUZZ_SMALL spares a simulated device most of the work, and keeps unequal sides unequal. */
static int side_for(int wanted)
{
    return wanted > 12 && getenv("FUZZ_SMALL") ? 7 + wanted % 6 : wanted;
}

static void run_trial(const struct harness_case *c, size_t number, char *const slabs[3])
{
    static int any[MAX_ELEMENTS], each[MAX_ELEMENTS], bins[HARNESS_BINS];
    const struct trial *t = &trials[number];
    int n = c->shape == LINE ? t->length : side_for(t->n);
    int m = c->shape == SQUARE ? n : side_for(t->m);
    size_t count = (size_t)(c->shape == LINE ? n : n && m ? n * m : n + m);
    struct harness_input input = {n, m, {NULL}, any, each, bins};
    checksum = random_state = number;
    for (size_t i = 0; i < count; i++) {
        size_t other = draw() % (i + 1);
        any[i] = (int)(draw() % count);
        each[i] = each[other];
        each[other] = (int)i;
    }
    for (size_t i = 0; i < HARNESS_BINS; i++)
        bins[i] = (int)(i % 7);
    for (size_t k = 0; k < 3; k++) {
        bool at_end = t->layout < B_AFTER_A && (number + k) % 2;
        input.arrays[k] = slabs[k] + (at_end ? SLAB_BYTES - count * c->element_bytes : 0);
        memset(slabs[k], 1, SLAB_BYTES);
        fill(c, input.arrays[k], count, t->flavour);
    }
    overlap(&input, t->layout, c->element_bytes);
    errno = 0;
    c->run(&input);
    int error = errno;
    for (size_t k = 0; k < 3; k++)
        keep_slab(c, slabs[k]);
    for (size_t i = 0; i < HARNESS_BINS; i++)
        keep_integer((unsigned long)bins[i]);
    printf("%s:%d, trial %zu: %016" PRIx64 ", errno %d\n", c->file, c->line, number, checksum,
           error);
}

/* FUZZ_TRIALS, such as "9 11", names the only trials to run. */
static bool is_wanted(size_t number)
{
    const char *list = getenv("FUZZ_TRIALS");
    for (char *end; list; list = end) {
        unsigned long listed = strtoul(list, &end, 10);
        if (end == list || listed == number)
            return end != list;
    }
    return true;
}

int main(void)
{
    char *slabs[3];
    for (size_t k = 0; k < 3; k++)
        slabs[k] = slab_between_guard_pages();
    for (size_t i = 0; i < case_count; i++)
        for (size_t number = 0; number < sizeof trials / sizeof *trials; number++)
            if (is_wanted(number))
                run_trial(&cases[i], number, slabs);
    return 0;
}
