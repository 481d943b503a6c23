/* A recursive ray tracer: spheres on a checkered plane, with shadows and reflections.
 * Arguments: width, height, and optionally a PPM file to write. */
#include "bench.h"

#include <math.h>
#include <stdio.h>

#define FAR 1e30
#define EPSILON 1e-6

enum { SPHERES = 25, BOUNCES = 5 };

typedef struct {
    double x, y, z;
} vec;

struct sphere {
    vec centre, colour;
    double radius, mirror;
};

struct scene {
    struct sphere spheres[SPHERES];
    int count;
    vec eye, light;
};

struct pixel {
    unsigned char r, g, b;
};

static vec add(vec a, vec b)
{
    return (vec){a.x + b.x, a.y + b.y, a.z + b.z};
}

static vec sub(vec a, vec b)
{
    return (vec){a.x - b.x, a.y - b.y, a.z - b.z};
}

static vec scale(vec a, double s)
{
    return (vec){a.x * s, a.y * s, a.z * s};
}

static double dot(vec a, vec b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static vec unit(vec a)
{
    return scale(a, 1 / sqrt(dot(a, a)));
}

/* How far the ray goes before it meets the sphere. */
static double distance_to(const struct sphere *sphere, vec origin, vec direction)
{
    vec offset = sub(sphere->centre, origin);
    double along = dot(offset, direction);
    double inside = along * along - dot(offset, offset) + sphere->radius * sphere->radius;
    if (inside < 0)
        return FAR;
    double t = along - sqrt(inside);
    return t > EPSILON ? t : FAR;
}

static bool in_shadow(const struct scene *scene, vec point, vec to_light)
{
    for (int s = 0; s < scene->count; s++)
        if (distance_to(&scene->spheres[s], point, to_light) < FAR)
            return true;
    return false;
}

static vec trace(const struct scene *scene, vec origin, vec direction, int bounces)
{
    double nearest = direction.y < -EPSILON ? -origin.y / direction.y : FAR;
    int hit = -1;
    for (int s = 0; s < scene->count; s++) {
        double t = distance_to(&scene->spheres[s], origin, direction);
        if (t < nearest) {
            nearest = t;
            hit = s;
        }
    }
    if (nearest >= FAR)
        return sub((vec){0.8, 0.9, 1}, scale((vec){0.6, 0.5, 0.1}, fabs(direction.y)));

    vec point = add(origin, scale(direction, nearest));
    vec normal = {0, 1, 0};
    vec colour = {0.9, 0.9, 0.9};
    double mirror = 0.3;
    if (hit >= 0) {
        normal = unit(sub(point, scene->spheres[hit].centre));
        colour = scene->spheres[hit].colour;
        mirror = scene->spheres[hit].mirror;
    } else if (((long)floor(point.x) + (long)floor(point.z)) & 1) {
        colour = (vec){0.15, 0.15, 0.2};
    }

    vec to_light = unit(sub(scene->light, point));
    double light = 0.15;
    if (dot(normal, to_light) > 0 && !in_shadow(scene, point, to_light))
        light += 0.85 * dot(normal, to_light);
    vec local = scale(colour, light);
    if (bounces == 0)
        return local;

    vec reflected = sub(direction, scale(normal, 2 * dot(direction, normal)));
    vec seen = trace(scene, point, reflected, bounces - 1);
    return add(scale(local, 1 - mirror), scale(seen, mirror));
}

static unsigned char to_byte(double intensity)
{
    return (unsigned char)(255 * sqrt(intensity < 1 ? intensity : 1));
}

static void render(const struct scene *scene, int width, int height, struct pixel *image)
{
#pragma omp parallel for schedule(dynamic)
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            vec direction = {(x - 0.5 * width) / height, (0.2 * height - y) / height, 1};
            vec colour = trace(scene, scene->eye, unit(direction), BOUNCES);
            image[y * width + x] =
                (struct pixel){to_byte(colour.x), to_byte(colour.y), to_byte(colour.z)};
        }
}

static void build_scene(struct scene *scene)
{
    unsigned long long seed = 1;
    scene->count = SPHERES;
    scene->eye = (vec){0.3, 4, -5};
    scene->light = (vec){-12, 20, -8};
    for (int s = 0; s < SPHERES; s++) {
        struct sphere *sphere = &scene->spheres[s];
        int row = s / 5, column = s % 5;
        sphere->radius = bench_random(&seed, 0.5, 1.1);
        sphere->centre = (vec){2.4 * (column - 2), sphere->radius, 2 + 2.4 * row};
        sphere->colour.x = bench_random(&seed, 0, 1);
        sphere->colour.y = bench_random(&seed, 0, 1);
        sphere->colour.z = bench_random(&seed, 0, 1);
        sphere->mirror = bench_random(&seed, 0.1, 0.7);
    }
}

static bool save(const char *path, int width, int height, const struct pixel *image)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    fprintf(file, "P6\n%d %d\n255\n", width, height);
    bool written = fwrite(image, sizeof *image * width, height, file) == (size_t)height;
    return fclose(file) == 0 && written;
}

int main(int argc, char **argv)
{
    int width = bench_size(argc, argv, 1, 7680);
    int height = bench_size(argc, argv, 2, 4320);
    struct pixel *image = bench_allocate((size_t)width * height, sizeof *image);
    struct scene scene;
    build_scene(&scene);
    do {
        bench_start();
        render(&scene, width, height, image);
    } while (bench_repeat());
    bench_print_checksum("image", image, sizeof *image * width * height);
    bool failed = argc > 3 && !save(argv[3], width, height, image);
    if (failed)
        perror(argv[3]);
    free(image);
    return failed;
}
