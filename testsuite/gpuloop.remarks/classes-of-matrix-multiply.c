// The loops that index the result form the grid, and the sum runs inside the kernel.
void multiply(int n, const double *a, const double *b, double *c)
{
    for (int i = 0; i < n; i++) {     // { dg-optimized "grid" }
        for (int j = 0; j < n; j++) { // { dg-optimized "grid" }
            double sum = 0;
            for (int k = 0; k < n; k++) // { dg-optimized "in-kernel" }
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
    }
}
