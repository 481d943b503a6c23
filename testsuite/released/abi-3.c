/* The source of abi-3.s, which a plugin of ABI version 3 compiled with -O2 -S for x86-64. */
#include <stdio.h>

enum { N = 4000, STEPS = 5 };
static double first[N], second[N];
static void look_up(const double *in, double *out), add_columns(const double *in, double *out);

int main(void)
{
    double *now = first, *next = second, sum = 0;
    for (int i = 0; i < N; i++)
        now[i] = i % 7;
    for (int step = 0; step < STEPS; step++) {
        for (int i = 1; i < N - 1; i++)
            next[i] = (now[i - 1] + now[i + 1]) / 3;
        double *old = now;
        now = next;
        next = old;
    }
    for (int i = 0; i < N; i++)
        sum += now[i];
    printf("%a\n", sum);
    look_up(now, next);
    add_columns(now, next);
    return 0;
}

__attribute__((noipa)) static void look_up(const double *in, double *out)
{
    for (int i = 0; i < N; i++)
        out[i] = in[(int)in[i] * 500] + i;
    printf("%a %a\n", out[7], out[N - 7]);
}

__attribute__((noipa)) static void add_columns(const double *in, double *out)
{
    for (int row = 0; row < 40; row++)
        for (int column = 0; column < 100; column++)
            out[column] += in[row * 100 + column];
    printf("%a %a\n", out[0], out[99]);
}
