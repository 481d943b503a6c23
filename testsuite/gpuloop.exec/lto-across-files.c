// With one link-time partition, kernels and regions reach through calls into other files.
// { dg-options -flto -flto-partition=one } { dg-sources parts/field.c parts/diffuse.c }
// { dg-levels -O0 -O2 "-O3 -g" }
// Copying at each step would move 6 MB. { dg-max-bytes 200000 }
#include "parts/field.h"
#include "test.h"

enum { N = 4000, STEPS = 101 };

int main(void)
{
    struct field field = {N, allocate(N, sizeof(double)), allocate(N, sizeof(double))};
    fill_doubles(field.now, N, -1, 1);
    for (int t = 0; t < STEPS; t++) {
        field_step(&field);
        field_swap(&field);
    }
    print_checksum("now", field.now, N * sizeof(double));
    print_checksum("next", field.next, N * sizeof(double));
    return 0;
}
