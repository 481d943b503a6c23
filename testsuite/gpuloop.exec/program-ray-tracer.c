// Vector structs, pointers to elements, early returns and recursion combine in one exact kernel.
#include "test.h"
#include <math.h>

enum { WIDTH = 64, HEIGHT = 48, BALLS = 5 };

typedef struct {
    double x, y, z;
} vec;

struct ball {
    vec centre;
    double radius, shine;
};

struct scene {
    int count;
    const struct ball *balls;
};

static vec along(vec from, vec direction, double t)
{
    return (vec){from.x + t * direction.x, from.y + t * direction.y, from.z + t * direction.z};
}

static double dot(vec a, vec b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static vec unit(vec v)
{
    return along((vec){0, 0, 0}, v, 1 / sqrt(dot(v, v)));
}

static const struct ball *nearest(const struct scene *scene, vec from, vec ray, double *distance)
{
    const struct ball *hit = NULL;
    *distance = INFINITY;
    for (int k = 0; k < scene->count; k++) {
        const struct ball *ball = &scene->balls[k];
        vec to = along(ball->centre, from, -1);
        double b = dot(to, ray), square = b * b - dot(to, to) + ball->radius * ball->radius;
        if (square < 0)
            continue;
        double t = b - sqrt(square);
        if (t > 1e-6 && t < *distance) {
            *distance = t;
            hit = ball;
        }
    }
    return hit;
}

static vec trace(const struct scene *scene, vec from, vec ray, int depth)
{
    double t;
    const struct ball *ball = nearest(scene, from, ray, &t);
    if (!ball)
        return (vec){0.2, 0.3, 0.4 + 0.4 * fabs(ray.y)};
    vec at = along(from, ray, t), normal = unit(along(at, ball->centre, -1)), up = {0, 1, 0};
    double light = nearest(scene, at, up, &t) ? 0 : fmax(normal.y, 0);
    vec colour = {0.4 * light, 0.3 * light, 0.1};
    if (depth == 0)
        return colour;
    return along(colour, trace(scene, at, along(ray, normal, -2 * dot(ray, normal)), depth - 1),
                 ball->shine);
}

OPAQUE static void render(const struct scene *scene, int width, int height, vec *image)
{
    for (int y = 0; y < height; y++)      // { dg-offload }
        for (int x = 0; x < width; x++) { // { dg-offload }
            vec ray = unit((vec){x - width / 2.0, height / 2.0 - y, width});
            image[y * width + x] = trace(scene, (vec){0, 0, -7}, ray, 4);
        }
}

int main(void)
{
    static struct ball balls[BALLS];
    static vec image[WIDTH * HEIGHT];
    for (int k = 0; k < BALLS; k++) {
        balls[k] = (struct ball){{k - 2, 0, k % 2}, 0.7, 0.5};
        balls[k].centre.y = random_double(-1, 1);
    }
    render(&(struct scene){BALLS, balls}, WIDTH, HEIGHT, image);
    print_checksum("image", image, sizeof image);
    return 0;
}
