/* A ray tracer as textbooks write it: spheres and lamps in linked lists, and `trace` and `shade`
 * calling each other for both the reflected and the refracted ray.
 * Arguments: width, height, spheres. */
#include "bench.h"

#include <math.h>

enum { MAX_DEPTH = 7, LAMPS = 3 };

struct vector {
    double x, y, z;
};

struct ray {
    struct vector from, along;
};

struct sphere {
    struct vector centre, colour;
    double radius, mirror, glass;
    struct sphere *next;
};

struct lamp {
    struct vector at;
    double power;
    struct lamp *next;
};

struct scene {
    struct sphere *spheres;
    struct lamp *lamps;
};

static struct vector plus(struct vector a, struct vector b, double scale)
{
    return (struct vector){a.x + scale * b.x, a.y + scale * b.y, a.z + scale * b.z};
}

static double dot(struct vector a, struct vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static struct vector times(struct vector a, double scale)
{
    return (struct vector){a.x * scale, a.y * scale, a.z * scale};
}

static struct vector unit(struct vector a)
{
    return times(a, 1 / sqrt(dot(a, a)));
}

static const struct sphere *nearest(const struct scene *scene, const struct ray *ray,
                                    double *distance)
{
    const struct sphere *found = NULL;
    for (const struct sphere *s = scene->spheres; s; s = s->next) {
        struct vector apart = plus(s->centre, ray->from, -1);
        double middle = dot(apart, ray->along);
        double square = middle * middle - dot(apart, apart) + s->radius * s->radius;
        if (square <= 0)
            continue;
        double t = middle - sqrt(square) > 1e-6 ? middle - sqrt(square) : middle + sqrt(square);
        if (t > 1e-6 && t < *distance) {
            *distance = t;
            found = s;
        }
    }
    return found;
}

static double light_at(const struct scene *scene, struct vector point, struct vector normal)
{
    double light = 0.1;
    for (const struct lamp *lamp = scene->lamps; lamp; lamp = lamp->next) {
        struct vector way = plus(lamp->at, point, -1);
        struct ray feeler = {point, unit(way)};
        double distance = sqrt(dot(way, way)), facing = dot(normal, feeler.along);
        if (facing > 0 && !nearest(scene, &feeler, &distance))
            light += lamp->power * facing;
    }
    return light;
}

static struct vector trace(const struct scene *scene, const struct ray *ray, int depth);

static struct vector shade(const struct scene *scene, const struct sphere *s, const struct ray *ray,
                           double distance, int depth)
{
    struct vector point = plus(ray->from, ray->along, distance);
    struct vector normal = unit(plus(point, s->centre, -1));
    double cosine = -dot(normal, ray->along), ratio = cosine > 0 ? 1 / 1.5 : 1.5;
    if (cosine <= 0) {
        normal = times(normal, -1);
        cosine = -cosine;
    }
    struct vector colour = times(s->colour, light_at(scene, point, normal));
    if (depth == MAX_DEPTH)
        return colour;
    if (s->mirror > 0) {
        struct ray reflected = {point, plus(ray->along, normal, 2 * cosine)};
        colour = plus(colour, trace(scene, &reflected, depth + 1), s->mirror);
    }
    double square = 1 - ratio * ratio * (1 - cosine * cosine);
    if (s->glass > 0 && square > 0) {
        struct ray bent = {point,
                           plus(times(ray->along, ratio), normal, ratio * cosine - sqrt(square))};
        colour = plus(colour, trace(scene, &bent, depth + 1), s->glass);
    }
    return colour;
}

static struct vector trace(const struct scene *scene, const struct ray *ray, int depth)
{
    double distance = 1e9;
    const struct sphere *s = nearest(scene, ray, &distance);
    if (!s)
        return (struct vector){0.2, 0.3, 0.5 + 0.3 * ray->along.y};
    return shade(scene, s, ray, distance, depth);
}

static unsigned char level(double brightness)
{
    return (unsigned char)(brightness > 1 ? 255 : 255 * brightness);
}

static void render(const struct scene *scene, int width, int height, unsigned char *image)
{
#pragma omp parallel for schedule(dynamic)
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            struct ray ray = {{0, 1, -9},
                              unit((struct vector){x - width / 2.0, height / 2.0 - y, width})};
            struct vector colour = trace(scene, &ray, 0);
            unsigned char *pixel = image + 3 * ((size_t)y * width + x);
            pixel[0] = level(colour.x);
            pixel[1] = level(colour.y);
            pixel[2] = level(colour.z);
        }
}

static struct vector random_vector(unsigned long long *seed, double lo, double hi)
{
    double x = bench_random(seed, lo, hi), y = bench_random(seed, lo, hi);
    return (struct vector){x, y, bench_random(seed, lo, hi)};
}

static struct scene random_scene(int spheres)
{
    struct scene scene = {NULL, NULL};
    unsigned long long seed = 1;
    for (int k = 0; k < spheres; k++) {
        struct sphere *s = bench_allocate(1, sizeof *s);
        s->centre = k ? random_vector(&seed, -4, 4) : (struct vector){0, -1004, 0};
        s->colour = random_vector(&seed, 0.05, 0.5);
        s->radius = k ? bench_random(&seed, 0.3, 0.8) : 1000;
        s->mirror = k % 4 == 3 ? 0 : 0.3;
        s->glass = k % 4 == 1 ? 0.6 : 0;
        s->next = scene.spheres;
        scene.spheres = s;
    }
    for (int k = 0; k < LAMPS; k++) {
        struct lamp *lamp = bench_allocate(1, sizeof *lamp);
        *lamp = (struct lamp){plus((struct vector){0, 20, -10}, random_vector(&seed, -9, 9), 1),
                              0.5, scene.lamps};
        scene.lamps = lamp;
    }
    return scene;
}

int main(int argc, char **argv)
{
    int width = bench_size(argc, argv, 1, 5120);
    int height = bench_size(argc, argv, 2, 2880);
    struct scene scene = random_scene(bench_size(argc, argv, 3, 100));
    size_t size_bytes = 3 * (size_t)width * height;
    unsigned char *image = bench_allocate(size_bytes, 1);
    do {
        bench_start();
        render(&scene, width, height, image);
    } while (bench_repeat());
    bench_print_checksum("image", image, size_bytes);
    return 0;
}
