// A flag's chain may hold an uncounted inner loop, which is a node without operands.
#include "test.h"

static int pending;

OPAQUE static void drain(int n)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
    again:
        if (pending) {
            pending = 0;
            goto again;
        }
    }
}

int main(void)
{
    for (volatile int k = 0; k < 6; k++) {
        pending = k % 3 * -7;
        drain(k < 3 ? 1000 : 0);
        printf("%d\n", pending);
    }
    return 0;
}
