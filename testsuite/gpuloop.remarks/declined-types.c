// What has no exact counterpart on the device gets a remark that names it.
#include <complex.h>
#include <setjmp.h>

struct flags {
    unsigned low : 3, high : 5;
};

void extended(int n, long double *x)
{
    for (int i = 0; i < n; i++) // { dg-missed "long double; use double" }
        x[i] *= 3;
}

void wide(int n, __int128 *a)
{
    for (int i = 0; i < n; i++) // { dg-missed "128-bit integers" }
        a[i] *= 3;
}

void packed(int n, struct flags *a)
{
    for (int i = 0; i < n; i++) // { dg-missed "bit-fields" }
        a[i].low = a[i].high;
}

void ordered(int n, volatile int *a)
{
    for (int i = 0; i < n; i++) // { dg-missed "volatile" }
        a[i] = i;
}

void atomic(int n, _Atomic int *a)
{
    for (int i = 0; i < n; i++) // { dg-missed "atomic" }
        a[i] += i;
}

void assembly(int n, int *a)
{
    for (int i = 0; i < n; i++) // { dg-missed "inline assembly" }
        __asm__("" : "+r"(a[i]));
}

void quotient(int n, double complex *z, const double complex *w)
{
    for (int i = 0; i < n; i++) // { dg-missed "complex division.*conjugate" }
        z[i] /= w[i];
}

void variable_length(int n, int m, int *a)
{
    for (int i = 0; i < n; i++) { // { dg-missed "variable length; give it a constant one" }
        int row[m];
        for (int j = 0; j < m; j++)
            row[j] = i * j;
        a[i] = row[a[i]];
    }
}

void large_local(int n, int *a)
{
    for (int i = 0; i < n; i++) { // { dg-missed "local arrays are too large" }
        int row[100000];
        for (int j = 0; j < 100000; j++)
            row[j] = i * j;
        a[i] = row[a[i]];
    }
}

void jumping(int n, int *a, jmp_buf back)
{
    if (setjmp(back))
        return;
    for (int i = 0; i < n; i++) // { dg-missed "setjmp.*function of its own" }
        a[i] = i;
}
