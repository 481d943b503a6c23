// A loop that calls a tree recursion is declined, with the remedy.
// { dg-levels -O2 }
static int fibonacci(int k)
{
    return k < 2 ? k : fibonacci(k - 1) + fibonacci(k - 2);
}

void tree(int n, int *a)
{
    for (int i = 0; i < n; i++) // { dg-missed "'fibonacci'.*make it iterate" }
        a[i] = fibonacci(a[i]);
}
