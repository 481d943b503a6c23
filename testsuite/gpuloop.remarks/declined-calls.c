// A call that a kernel cannot make gets a remark with the callee and the remedy.
// { dg-no-other-remarks }
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

double elsewhere(double x);

void hidden(int n, double *x)
{
    for (int i = 0; i < n; i++) // { dg-missed "'elsewhere'.*-flto -flto-partition=one" }
        x[i] = elsewhere(x[i]);
}

void indirect(int n, double *x, double (*f)(double))
{
    for (int i = 0; i < n; i++) // { dg-missed "function pointer; call the function by name" }
        x[i] = f(x[i]);
}

void inexact(int n, double *x)
{
    for (int i = 0; i < n; i++) // { dg-missed "'exp'.*add -fplugin-arg-gpuloop-fp=libm" }
        x[i] = exp(x[i]);
}

// The flag alone would not help here, so it is not advised.
void inexact_recurrence(int n, double *x)
{
    for (int i = 1; i < n; i++) // { dg-missed "elements of 'x'" } { dg-bogus "fp=libm" }
        x[i] = exp(x[i - 1]);
}

void output(int n, const double *x)
{
    for (int i = 0; i < n; i++) // { dg-missed "'printf'.*move it out of the loop" }
        printf("%g\n", x[i]);
}

void noise(int n, int *a)
{
    for (int i = 0; i < n; i++) // { dg-missed "'rand'" }
        a[i] = rand();
}

void allocation(int n, double **rows)
{
    for (int i = 0; i < n; i++) // { dg-missed "'malloc'" }
        rows[i] = malloc(64);
}

void errors(int n, int *a)
{
    for (int i = 0; i < n; i++) // { dg-missed "uses errno" } { dg-bogus "-flto" }
        a[i] += errno++;
}
