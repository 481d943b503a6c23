// Memory that the original never touches may be unreadable, and gaps between writes read-only.
#define _GNU_SOURCE
#include "test.h"
#include <sys/mman.h>
#include <unistd.h>

OPAQUE static void difference(int n, const int *in, int *out)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        out[i] = (i > 0 ? in[i - 1] : 0) - (i + 1 < n ? in[i + 1] : 0);
}

OPAQUE static void masked(int n, const int *wanted, const int *in, int *out)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        if (wanted[i])
            out[i] = in[i] + 1;
}

OPAQUE static long find(long n, const int *a, int key)
{
    for (long i = 0; i < n; i++) // { dg-offload }
        if (a[i] == key)
            return i;
    return -1;
}

OPAQUE static void even_rows(int rows, int cols, int *a)
{
    for (int i = 0; i < rows; i += 2) // { dg-offload }
        for (int j = 0; j < cols; j++)
            a[i * cols + j] = i + j;
}

static void protect(int *page, size_t size_bytes, int protection)
{
    if (mprotect(page, size_bytes, protection))
        abort();
}

int main(void)
{
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    int n = (int)(page_bytes / sizeof(int));
    int *pages = mmap(NULL, 5 * page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        abort();
    int *in = pages + n, *out = pages + 3 * n, *wanted = allocate(2 * (size_t)n, sizeof(int));
    protect(in, page_bytes, PROT_READ | PROT_WRITE);
    protect(out, page_bytes, PROT_READ | PROT_WRITE);
    fill_ints(in, (size_t)n, 0, 1000);
    fill_ints(wanted, (size_t)n, 0, 2);

    difference(n, in, out);
    print_checksum("difference", out, page_bytes);
    masked(2 * n, wanted, in, out);
    print_checksum("masked", out, page_bytes);
    in[n - 2] = -1;
    printf("%ld\n", find(3L * n, in, -1));
    protect(pages + 2 * n, page_bytes, PROT_READ);
    even_rows(3, n, in);
    print_checksum("rows", in, 3 * page_bytes);
    return 0;
}
