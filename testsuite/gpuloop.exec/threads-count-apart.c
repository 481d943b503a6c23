// Threads count into histograms of their own, where the size of the real one is known.
#include "test.h"
#include <sys/mman.h>

enum { N = 5000, BINS = 100, PAGE_BYTES = 4096 };

static long counts[BINS];
static unsigned seen[BINS / 32 + 1];
static int least[BINS];

OPAQUE static long whole_variables(int n, const int *key, int *doubled)
{
    long sum = 0;
    for (int i = 0; i < n; i++) { // { dg-threads }
        counts[key[i]] += i % 7 - 3;
        seen[key[i] / 32] |= 1U << key[i] % 32;
        doubled[i] = 2 * key[i];
        sum += key[i];
    }
    return sum;
}

OPAQUE static void by_bytes(int n, const unsigned char *key, int *count)
{
    for (int i = 0; i < n; i++) // { dg-threads }
        count[key[i]]++;
}

OPAQUE static void counts_its_keys(int n, const int *key, int *count)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        count[key[i] & 63]++;
}

OPAQUE static void looks_its_counts_up(int n, const int *key, const int *table, int *count)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        count[table[key[i]] & 63]++;
}

OPAQUE static void of_unknown_size(int n, const int *key, int *count)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        count[key[i] * 50]++;
}

OPAQUE static void minima(int n, const int *key)
{
    for (int i = 0; i < n; i++) // { dg-one-thread }
        least[key[i]] = least[key[i]] < i ? least[key[i]] : i;
}

int main(void)
{
    static int key[N], other[N];
    static unsigned char bytes[N];
    unsigned char *pages =
        mmap(NULL, 2 * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + PAGE_BYTES, PAGE_BYTES, PROT_NONE))
        return 1;
    fill_ints(key, N, 0, BINS);
    fill_ints(least, BINS, 0, N);
    fill_bytes(counts, 8);
    printf("%ld\n", whole_variables(N, key, other));
    print_checksum("counts", counts, sizeof counts);
    print_checksum("seen", seen, sizeof seen);
    for (volatile int i = 0; i < N; i++)
        bytes[i] = (unsigned char)key[i];
    // It has only the bins that are used.
    by_bytes(N, bytes, (int *)(pages + PAGE_BYTES) - BINS);
    print_checksum("page", pages, PAGE_BYTES);
    counts_its_keys(N, other, other + N / 2);
    looks_its_counts_up(N, key, other, other);
    of_unknown_size(N, key, other);
    print_checksum("other", other, sizeof other);
    minima(N, key);
    print_checksum("least", least, sizeof least);
    return 0;
}
