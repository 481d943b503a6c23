// Structs keep the host's layout and padding; unions, structs by value and complex numbers work.
#include "test.h"
#include <complex.h>

enum { N = 1009 };

struct particle {
    char kind;
    double x[3];
    short age;
    float mass;
};

struct vec {
    float x, y, z;
};

static struct vec cross(struct vec a, struct vec b)
{
    return (struct vec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

OPAQUE static void drift(int n, struct particle *p)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        p[i].x[p[i].kind & 1] = p[i].age * 0.5;
        p[i].age ^= 1;
    }
}

OPAQUE static void turn(int n, struct vec *v, struct vec axis)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        v[i] = cross(v[i], axis);
}

OPAQUE static void rough_root(int n, float *x)
{
    for (int i = 0; i < n; i++) { // { dg-offload }
        union {
            float real;
            uint32_t bits;
        } u = {x[i]};
        u.bits = (u.bits >> 1) + 0x1fc00000U;
        x[i] = u.real;
    }
}

OPAQUE static void square(int n, double complex *z, double complex c)
{
    for (int i = 0; i < n; i++) // { dg-offload }
        z[i] = z[i] * conj(z[i] + c) + c;
}

int main(void)
{
    static struct particle p[N];
    static struct vec v[N];
    static float x[N];
    static double complex z[N];
    fill_bytes(p, sizeof p);
    fill_floats(&v[0].x, 3 * N, -1, 1);
    fill_floats(x, N, 1, 100);
    fill_doubles((double *)z, 2 * N, -1, 1);
    drift(N, p);
    turn(N, v, (struct vec){0.3F, -0.7F, 0.1F});
    rough_root(N, x);
    square(N, z, 0.25 - 0.6 * I);
    print_checksum("p", p, sizeof p);
    print_checksum("v", v, sizeof v);
    print_checksum("x", x, sizeof x);
    print_checksum("z", z, sizeof z);
    return 0;
}
