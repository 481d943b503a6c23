// Each pragma governs the loop that follows it, and all but `independent` the loops within that.
#include <math.h>

void switched_off(int n, int (*a)[n], int *b)
{
#pragma gpuloop off
    for (int i = 0; i < n; i++)     // { dg-missed "switched off" }
        for (int j = 0; j < n; j++) // { dg-missed "switched off" }
            a[i][j] *= 2;
    for (int i = 0; i < n; i++) // { dg-optimized "grid loop" }
        b[i] *= 2;
}

void off_within(int n, int (*a)[n])
{
    for (int i = 0; i < n; i++) // { dg-missed "line 18 is switched off" }
#pragma gpuloop off
        for (int j = 0; j < n; j++) // { dg-missed "switched off" }
            a[i][j] *= 2;
}

static inline void inlined(int n, int *a)
{
    int i = 0;
#pragma gpuloop off
    do
        a[i] *= 2;
    while (++i < n); // { dg-missed "switched off" }
}

void caller(int n, int *a)
{
    inlined(n, a);
}

void modes(int n, double *a, double *total)
{
#pragma gpuloop fp(libm)
    for (int i = 0; i < n; i++) // { dg-optimized "grid loop" }
        a[i] = sin(a[i]);
    for (int i = 0; i < n; i++) // { dg-missed "fp=libm" }
        a[i] = cos(a[i]);
    double fast = 0, exact = 0;
#pragma gpuloop fp(fast)
    for (int i = 0; i < n; i++) // { dg-optimized "tree reduction" }
        fast += a[i];
    for (int i = 0; i < n; i++) // { dg-optimized "folded in order" }
        exact += a[i] * a[i];
    *total = fast + exact;
}

void stricter_within(int n, double (*a)[n])
{
#pragma gpuloop fp(libm)
    for (int i = 0; i < n; i++) // { dg-missed "stricter fp mode|another fp mode" }
#pragma gpuloop fp(exact)
        for (int j = 0; j < n; j++) // { dg-missed "fp=libm" }
            a[i][j] = sin(a[i][j]);
}

void promised(int n, int step, int (*a)[n], int *b)
{
#pragma gpuloop independent
    for (int i = 0; i < n; i++)     // { dg-optimized "grid loop: forms a 1-D" }
        for (int j = 1; j < n; j++) // { dg-optimized "in-kernel" }
            a[i][j] += a[step][j - 1] + a[i][j - 1];
    for (int i = 1; i < n; i++) // { dg-missed "previous iteration" }
        b[i] += b[i - 1] * b[i];
}

__attribute__((gpuloop("off"))) void declared_off(int n, int *a);

void declared_off(int n, int *a)
{
    for (int i = 0; i < n; i++) // { dg-missed "switched off" }
        a[i] *= 2;
}

__attribute__((gpuloop("fp(libm)"))) void declared_libm(int n, double *a)
{
    for (int i = 0; i < n; i++) // { dg-optimized "grid loop" }
        a[i] = exp(a[i]);
}

#define ON_HOST _Pragma("gpuloop off")

void by_macro(int n, int *a)
{
    ON_HOST
    while (n-- > 0) // { dg-missed "switched off" }
        a[n] *= 2;
}
