#include "field.h"

#include <math.h>

void field_compute(int side, int sources, float *height)
{
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++) {
            float sum = 0;
            for (int s = 0; s < sources; s++) {
                float dx = (float)(x - s * 37 % 512), dy = (float)(y - s * 101 % 512);
                float distance = sqrtf(dx * dx + dy * dy + 1);
                sum += sinf(0.3f * distance) * expf(-0.002f * distance);
            }
            height[y * side + x] = sum;
        }
}

double field_energy(int side, const float *height)
{
    double energy = 0;
    for (int i = 0; i < side * side; i++)
        energy += (double)height[i] * height[i];
    return energy / side / side;
}
