// A pointer into an iteration's own array stays good on the way out of the loop.
#include "test.h"

enum { N = 1000 };

OPAQUE static void overwrite_dead_frames(void)
{
    volatile char junk[4096];
    for (size_t i = 0; i < sizeof junk; i++)
        junk[i] = 0x55;
}

OPAQUE static int position_of(int n, const int *a, int wanted)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        int forms[4] = {a[i], a[i] + 1, a[i] * 2, 7};
        if (forms[a[i] & 3] == wanted)
            return i;
    }
    return -1;
}

OPAQUE static int form_after(int n, const int *a, int wanted)
{
    for (int i = 0; i < n; i++) {
        int forms[4] = {a[i], a[i] + 1, a[i] * 2, 7};
        const int *form = forms + (a[i] & 3);
        if (*form == wanted) {
            overwrite_dead_frames();
            return form[1];
        }
    }
    return -1;
}

int main(void)
{
    static int a[N];
    a[700] = 1000;
    printf("%d %d\n", position_of(N, a, 1000), form_after(N, a, 1000));
    return 0;
}
