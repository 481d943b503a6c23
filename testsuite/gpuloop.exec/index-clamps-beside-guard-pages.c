// A clamp's range is what its arms can reach, not its limits: here those lie on unreadable pages.
#include "test.h"

#include <sys/mman.h>
#include <unistd.h>

static int clamp(int x, int lo, int hi)
{
    return x < lo ? lo : x > hi ? hi : x;
}

OPAQUE static void shift(int n, int by, int lo, int hi, const int *in, int *out)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        out[i] = in[clamp(i + by, lo, hi)];
}

OPAQUE static void rotate(int n, int size, const int *in, int *out)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        out[i] = in[i == 0 ? size - 1 : i - 1] - in[(i + 1) % size];
}

int main(void)
{
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    int size = (int)(page_bytes / sizeof(int)), *out = allocate(size, sizeof *out);
    char *map = mmap(NULL, 3 * page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (map == MAP_FAILED || mprotect(map + page_bytes, page_bytes, PROT_READ | PROT_WRITE))
        return 1;
    int *in = (int *)(map + page_bytes);
    fill_ints(in, size, -1000, 1000);
    fill_ints(out, size, 0, 9);
    const int cases[][4] = {{size, -5, 0, 2 * size},
                            {size, 7, -size, size - 1},
                            {size - 3, 1, -9, 2 * size},
                            {size, 3 * size, 0, 5}};
    for (int k = 0; k < 4; k++) {
        shift(cases[k][0], cases[k][1], cases[k][2], cases[k][3], in, out);
        print_checksum("shifted", out, page_bytes);
    }
    rotate(size, size, in, out);
    print_checksum("rotated", out, page_bytes);
    free(out);
    return 0;
}
