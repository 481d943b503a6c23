// Integers of every width promote, wrap, shift, divide and convert as they do on the host.
// Oclgrind lacks the instruction that its optimiser makes of a rotation.
// { dg-env "OCLGRIND_BUILD_OPTIONS=-DGL_ATOMIC_PEEKS -cl-opt-disable" }
#include "test.h"
#include <stdbool.h>

enum { N = 2003, RESULTS = 12 };

OPAQUE static void mix(int n, const signed char *c, const unsigned short *s, const int *w,
                       const uint64_t *q, int64_t out[][RESULTS], bool *odd)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        out[i][0] = (unsigned char)(c[i] * 3 + 200);
        out[i][1] = (short)(s[i] + c[i]) >> 3;
        out[i][2] = w[i] / 7 + w[i] % 7;
        out[i][3] = (unsigned)w[i] * 2654435761U >> (s[i] & 31);
        out[i][4] = (int64_t)(q[i] / (s[i] + 1U));
        out[i][5] = (int64_t)q[i] >> (c[i] & 63);
        out[i][6] = (int64_t)(q[i] << 13 | q[i] >> 51);
        out[i][7] = (unsigned)w[i] < s[i] * 60000U ? ~w[i] : abs(c[i]);
        out[i][8] = __builtin_popcountll(q[i]) + 100 * __builtin_clz(s[i] | 1U);
        out[i][9] = (int64_t)((double)q[i] * 0.25);
        out[i][10] = (int64_t)(float)w[i];
        out[i][11] = (signed char)w[i] / (c[i] | 1);
        odd[i] = odd[i] != (bool)(w[i] & 256);
    }
}

int main(void)
{
    static signed char c[N];
    static unsigned short s[N];
    static int w[N];
    static uint64_t q[N];
    static int64_t out[N][RESULTS];
    static bool odd[N];
    fill_bytes(c, sizeof c);
    fill_bytes(s, sizeof s);
    fill_bytes(w, sizeof w);
    fill_bytes(q, sizeof q);
    mix(N, c, s, w, q, out, odd);
    print_checksum("out", out, sizeof out);
    print_checksum("odd", odd, sizeof odd);
    return 0;
}
