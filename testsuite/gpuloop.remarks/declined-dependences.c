// A loop whose iterations depend on each other gets a remark that names the variable.
// { dg-no-other-remarks }
#include <stddef.h>

struct node {
    struct node *next;
    double value;
};

void recurrence(int n, double *level)
{
    for (int i = 1; i < n; i++) // { dg-missed "elements of 'level'" }
        level[i] = 0.5 * level[i - 1] + 1;
}

void generator(int n, unsigned *out)
{
    unsigned seed = 1;
    for (int i = 0; i < n; i++) { // { dg-missed "'seed' depends on its value in the previous" }
        seed = seed * 1664525U + 1013904223U;
        out[i] = seed;
    }
}

void sampled(int n, double step, double *out)
{
    double x = 0;
    for (int i = 0; i < n; i++) { // { dg-missed "'x' is rounded at each step; compute it" }
        out[i] = x * x;
        x += step;
    }
}

void counted_in_floats(double step, double *out)
{
    for (double x = 0; x < 1; x += step) // { dg-missed "'x' is rounded .*count with an integer" }
        *out++ = x;
}

void list(struct node *node)
{
    for (; node; node = node->next) // { dg-missed "number of iterations is not known" }
        node->value *= 2;
}

void string(char *text)
{
    for (size_t i = 0; text[i]; i++) // { dg-missed "host loop" }
        text[i] ^= 32;
}
