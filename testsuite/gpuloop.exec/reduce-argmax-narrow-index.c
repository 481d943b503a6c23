// An index that cannot hold every position does not point at the best element so far.
#include "test.h"

enum { N = 1000 };

OPAQUE static int argmax(int n, const int *x)
{
    int at = 0;
    for (int i = 0; i < n; i++) // { dg-offload }
        if (x[i] > x[at])
            at = i;
    return at;
}

OPAQUE static int truncated_argmax(int n, const int *x)
{
    unsigned char at = 0;
    for (int i = 0; i < n; i++) // { dg-serial }
        if (x[i] > x[at])
            at = (unsigned char)i;
    return at;
}

int main(void)
{
    static int x[N];
    x[300] = 9;
    x[400] = 5;
    printf("%d %d\n", argmax(N, x), truncated_argmax(N, x));
    return 0;
}
