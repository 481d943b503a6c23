// Tail, linear and tree recursion become loops, in the original order.
#include "test.h"

enum { N = 509 };

static int gcd(int a, int b)
{
    return b == 0 ? a : gcd(b, a % b);
}

static double bounce(double x, int depth)
{
    if (depth == 0 || x < 0.05)
        return x;
    return 0.3 * x + 0.7 * bounce(x * x, depth - 1);
}

static int fibonacci(int k)
{
    return k < 2 ? k : fibonacci(k - 1) + fibonacci(k - 2);
}

OPAQUE static void tail(int n, int *a)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        a[i] = gcd(a[i], i);
}

OPAQUE static void linear(int n, int depth, double *x)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        x[i] = bounce(x[i], depth);
}

OPAQUE static void tree(int n, int *a)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        a[i] += fibonacci(i % 12);
}

int main(void)
{
    static int a[N];
    static double x[N];
    fill_ints(a, N, 1, 100000);
    fill_doubles(x, N, 0, 1);
    tail(N, a);
    tree(N, a);
    linear(N, 5, x);
    // This one never shrinks, so it recurses deeper than a kernel's stack.
    x[7] = 1;
    linear(N, 3000, x);
    print_checksum("a", a, sizeof a);
    print_checksum("x", x, sizeof x);
    return 0;
}
