/* usage: noise [SIDE] */
#include "field.h"

#include <stdio.h>
#include <stdlib.h>

enum { SOURCES = 4096, DEFAULT_SIDE = 1024, MAX_SIDE = 16384 };

int main(int argc, char **argv)
{
    long side = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_SIDE;
    float *level =
        side > 0 && side <= MAX_SIDE ? calloc((size_t)(side * side), sizeof *level) : NULL;
    if (!level) {
        (void)fprintf(stderr, "noise: the side must be from 1 to %d, and fit in memory\n",
                      MAX_SIDE);
        return EXIT_FAILURE;
    }
    field_compute((int)side, SOURCES, level);
    printf("mean level %.2f dB\n", field_mean((int)side, level));
    free(level);
    return EXIT_SUCCESS;
}
