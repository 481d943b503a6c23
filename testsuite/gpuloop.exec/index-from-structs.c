// Bounds, strides and pointers may be loaded in the loop, unless the loop overwrites them.
#include "test.h"

struct matrix {
    size_t rows, cols, stride;
    float *data;
};

static unsigned width, height;
static float *image;

OPAQUE static void add(struct matrix *to, const struct matrix *from)
{
    for (size_t i = 0; i < to->rows; i++)     // { dg-offload }
        for (size_t j = 0; j < to->cols; j++) // { dg-offload }
            to->data[i * to->stride + j] += from->data[i * from->stride + j];
}

OPAQUE static void shade(void)
{
    for (unsigned y = 0; y < height; y++)    // { dg-offload }
        for (unsigned x = 0; x < width; x++) // { dg-offload }
            image[y * width + x] *= (float)(x + y);
}

OPAQUE static void fill_up_to(const int *limit, int *a)
{
    for (int i = 0; i < *limit; i++) // { dg-serial } { dg-reason overlap }
        a[i] = 300;
}

int main(void)
{
    static float a[40 * 50], b[40 * 64];
    static int c[1000];
    fill_floats(a, 40 * 50, -1, 1);
    fill_floats(b, 40 * 64, -1, 1);
    add(&(struct matrix){40, 47, 50, a}, &(struct matrix){40, 47, 64, b});
    add(&(struct matrix){0, 47, 50, NULL}, NULL);
    add(&(struct matrix){40, 0, 50, NULL}, NULL);
    width = 64;
    height = 40;
    image = b;
    shade();
    c[100] = 1000;
    fill_up_to(&c[100], c);
    print_checksum("a", a, sizeof a);
    print_checksum("b", b, sizeof b);
    print_checksum("c", c, sizeof c);
    return 0;
}
