#include "field.h"

#include <math.h>

void field_compute(int side, int sources, float *level)
{
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++) {
            float intensity = 0;
            for (int s = 0; s < sources; s++) {
                float dx = (float)(x - s * 37 % 1021), dy = (float)(y - s * 101 % 1019);
                intensity += 1 / (dx * dx + dy * dy + 1);
            }
            level[y * side + x] = 70 + 10 * log10f(intensity);
        }
}

double field_mean(int side, const float *level)
{
    double sum = 0;
    for (int i = 0; i < side * side; i++)
        sum += level[i];
    return sum / side / side;
}
