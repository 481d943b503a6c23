// A remark names the pattern that makes a loop parallel.
long total(int n, const int *a)
{
    long sum = 0;
    for (int i = 0; i < n; i++) // { dg-optimized "'sum' is a tree reduction" }
        sum += a[i];
    return sum;
}

double exact_total(int n, const double *x)
{
    double sum = 0;
    for (int i = 0; i < n; i++) // { dg-optimized "'sum' is folded in order.*fp=fast" }
        sum += x[i] * x[i];
    return sum;
}

int find(int n, const int *a, int key)
{
    for (int i = 0; i < n; i++) // { dg-optimized "search" }
        if (a[i] == key)
            return i;
    return -1;
}

int filter(int n, const int *a, int *out)
{
    int k = 0;
    for (int i = 0; i < n; i++) // { dg-optimized "'k' is a prefix sum" }
        if (a[i] > 0)
            out[k++] = a[i];
    return k;
}

void histogram(int n, const unsigned char *a, int *count)
{
    for (int i = 0; i < n; i++) // { dg-optimized "'count' is updated atomically" }
        count[a[i]]++;
}

void scatter(int n, const int *to, float *out)
{
    for (int i = 0; i < n; i++) // { dg-optimized "checks that .* elements of 'out'" }
        out[to[i]] = (float)i;
}

void columns(int n, double a[n][n])
{
    for (int i = 1; i < n; i++)     // { dg-optimized "in-kernel" }
        for (int j = 0; j < n; j++) // { dg-optimized "grid.*interchange" }
            a[i][j] += a[i - 1][j];
}

void diagonals(int n, double a[n][n])
{
    for (int i = 1; i < n; i++)     // { dg-optimized "wavefront" }
        for (int j = 1; j < n; j++) // { dg-optimized "wavefront" }
            a[i][j] = a[i - 1][j] + a[i][j - 1];
}

void steps(int count, int n, double *u, double *v)
{
    for (int t = 0; t < count; t++) { // { dg-missed "host loop" }
        for (int i = 1; i < n; i++)   // { dg-optimized "grid" }
            v[i] = u[i - 1] + u[i];
        for (int i = 1; i < n; i++) // { dg-optimized "grid" }
            u[i] = v[i - 1] - v[i];
    }
}

void copy_until(int n, const int *in, int *out)
{
    for (int i = 0; i < n; i++) { // { dg-optimized "leaves the loop.*the host redoes it" }
        if (in[i] < 0)
            break;
        out[i] = in[i];
    }
}
