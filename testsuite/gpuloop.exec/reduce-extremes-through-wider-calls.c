// A float's extreme may be taken by the double functions, also where threads join their parts.
#include "test.h"
#include <math.h>

enum { N = 3001 };

OPAQUE static void range(int n, const float *x)
{
    float least = 2, most = -2;
    for (int i = 0; i < n; i++) { // { dg-offload } { dg-threads }
        least = (float)fmin((double)x[i], (double)least);
        most = (float)fmax((double)most, (double)x[i]);
    }
    printf("%a %a\n", (double)least, (double)most);
}

int main(void)
{
    static float x[N];
    fill_floats(x, N, -100, 100);
    range(N, x);
    range(N / 3, x);
    return 0;
}
