/* usage: waves [SIDE] */
#include "field.h"

#include <stdio.h>
#include <stdlib.h>

enum { SOURCES = 512, DEFAULT_SIDE = 1024, MAX_SIDE = 16384 };

int main(int argc, char **argv)
{
    long side = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_SIDE;
    float *height =
        side > 0 && side <= MAX_SIDE ? calloc((size_t)(side * side), sizeof *height) : NULL;
    if (!height) {
        (void)fprintf(stderr, "waves: the side must be from 1 to %d, and fit in memory\n",
                      MAX_SIDE);
        return EXIT_FAILURE;
    }
    field_compute((int)side, SOURCES, height);
    printf("mean energy %.3g\n", field_energy((int)side, height));
    free(height);
    return EXIT_SUCCESS;
}
