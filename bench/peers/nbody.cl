#define SOFTENING 1e-4
#define DT 1e-6
#define GROUP 128

/* A body is (x, y, z, mass). Each group reads the others through local memory. */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
accelerate(int n, global const double4 *restrict body, global double *restrict velocity)
{
    local double4 tile[GROUP];
    int i = get_global_id(0), lane = get_local_id(0);
    double3 here = body[min(i, n - 1)].xyz, sum = 0;
    for (int from = 0; from < n; from += GROUP) {
        tile[lane] = body[min(from + lane, n - 1)];
        barrier(CLK_LOCAL_MEM_FENCE);
        int count = min(GROUP, n - from);
#pragma unroll 4
        for (int j = 0; j < count; j++) {
            double3 d = tile[j].xyz - here;
            double r2 = d.x * d.x + d.y * d.y + d.z * d.z + SOFTENING;
            sum += d * (tile[j].w / (r2 * sqrt(r2)));
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n)
        vstore3(vload3(i, velocity) + sum * DT, i, velocity);
}

kernel void advance(int n, global double4 *restrict body, global const double *restrict velocity)
{
    int i = get_global_id(0);
    if (i < n)
        body[i].xyz += vload3(i, velocity) * DT;
}
