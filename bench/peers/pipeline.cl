constant float taps[5] = {0.0625F, 0.25F, 0.375F, 0.25F, 0.0625F};

int clamped(int width, int height, int x, int y)
{
    return clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1);
}

kernel void blur(int width, int height, global const uchar *restrict in, global float *restrict out)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float sum = 0;
#pragma unroll
    for (int dy = -2; dy <= 2; dy++)
#pragma unroll
        for (int dx = -2; dx <= 2; dx++)
            sum += taps[dy + 2] * taps[dx + 2] * in[clamped(width, height, x + dx, y + dy)];
    out[y * width + x] = sum;
}

/* The gradient and the tone curve, fused. */
kernel void edges(int width, int height, global const float *restrict in,
                  global uchar *restrict out)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float gx = in[clamped(width, height, x + 1, y)] - in[clamped(width, height, x - 1, y)];
    float gy = in[clamped(width, height, x, y + 1)] - in[clamped(width, height, x, y - 1)];
    float slope = sqrt(gx * gx + gy * gy);
    out[y * width + x] = 255 * slope / (slope + 20);
}
