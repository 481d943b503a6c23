// Words copied out of bytes run on the device if they are aligned, and on the host otherwise.
#include "test.h"
#include <string.h>

enum { N = 1001 };

struct __attribute__((packed)) record {
    char tag;
    int count;
    double value;
};

OPAQUE static void decode(int n, int step, const unsigned char *bytes, uint32_t *out)
{
    for (int i = 0; i < n; i++) { // { dg-offload } { dg-reason alignment }
        uint32_t word;
        memcpy(&word, bytes + step * i, sizeof word);
        out[i] += word;
    }
}

OPAQUE static void update(int n, struct record *r)
{
    for (int i = 0; i < n; i++) // { dg-serial }
        r[i].value = r[i].count * 0.5 + r[i].tag;
}

int main(void)
{
    static _Alignas(8) struct record r[N];
    static uint32_t out[N];
    fill_bytes(r, sizeof r);
    decode(N, 8, (const unsigned char *)r, out);
    decode(N, 8, (const unsigned char *)r + 1, out);
    decode(N, 5, (const unsigned char *)r, out);
    update(N, r);
    print_checksum("r", r, sizeof r);
    print_checksum("out", out, sizeof out);
    return 0;
}
