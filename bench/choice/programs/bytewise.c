/* Reads an image with getc, brightens it, and writes it with putc. Threads would make those two
 * take locks. Arguments: pixels. */
#include "bench.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    int pixels = bench_size(argc, argv, 1, 6000000);
    unsigned char *dark = bench_allocate(pixels, 1), *bright = bench_allocate(pixels, 1);
    FILE *in = fopen("/dev/zero", "r"), *out = fopen("/dev/null", "w");
    if (!in || !out)
        abort();
    do {
        bench_start();
        for (int i = 0; i < pixels; i++)
            dark[i] = (unsigned char)(getc(in) + i);
        for (int i = 0; i < pixels; i++)
            bright[i] = dark[i] > 212 ? 255 : (unsigned char)((float)dark[i] * 1.2f);
        for (int i = 0; i < pixels; i++)
            putc(bright[i], out);
    } while (bench_repeat());
    bench_print_checksum("bright", bright, pixels);
    fclose(in);
    fclose(out);
    free(dark);
    free(bright);
    return 0;
}
