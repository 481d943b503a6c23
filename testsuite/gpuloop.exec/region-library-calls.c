// memcpy, memset, string output and qsort between nests see and change current data.
#include "test.h"
#include <string.h>

enum { N = 2000 };

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

OPAQUE static void copy_back(int n, int steps, int *now, int *next)
{
    for (int t = 0; t < steps; t++) {
        memset(next, 0, (size_t)n * sizeof *next);
        for (int i = 1; i < n; i++) // { dg-offload }
            next[i] += (now[i - 1] + now[i]) % 1000;
        memcpy(now, next, (size_t)n * sizeof *now);
        if (t == 4)
            qsort(now, (size_t)n, sizeof *now, compare);
    }
}

OPAQUE static void draw(int n, int steps, int *cells, char *line)
{
    for (int t = 0; t < steps; t++) {
        for (int i = 0; i < n; i++) { // { dg-offload }
            cells[i] += i;
            line[i] = (char)('a' + cells[i] % 26);
        }
        if (t % 2)
            printf("%d %.40s\n", t, line);
        else
            fwrite(line + n - 20, 1, 20, stdout);
    }
}

int main(void)
{
    static int now[N], next[N];
    static char line[N + 1];
    fill_ints(now, N, 0, 1000);
    copy_back(N, 9, now, next);
    draw(N, 6, now, line);
    print_checksum("now", now, sizeof now);
    return 0;
}
