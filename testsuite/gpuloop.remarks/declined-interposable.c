// In a shared library, a function that another library could replace is not copied into a kernel.
// { dg-options -fPIC }
double exported(double x)
{
    return x * x;
}

static double internal(double x)
{
    return x * x;
}

void through_exported(int n, double *x)
{
    for (int i = 0; i < n; i++) // { dg-missed "'exported'.*-fno-semantic-interposition" }
        x[i] = exported(x[i]);
}

void through_internal(int n, double *x)
{
    for (int i = 0; i < n; i++) // { dg-optimized "grid" }
        x[i] = internal(x[i]);
}
