/* A 16x16 group computes a 64x64 tile from local memory, 4x4 elements for each work-item. */
#define GROUP 16
#define EACH 4
#define TILE (GROUP * EACH)

kernel __attribute__((reqd_work_group_size(GROUP, GROUP, 1))) void
multiply(int n, global const double *restrict a, global const double *restrict b,
         global double *restrict c)
{
    local double a_tile[TILE][GROUP + 1], b_tile[GROUP][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    double sum[EACH][EACH] = {{0}};

    for (int from = 0; from < n; from += GROUP) {
        for (int e = 0; e < TILE; e += GROUP) {
            int i = top + y + e, j = left + x + e;
            a_tile[y + e][x] = i < n && from + x < n ? a[i * n + from + x] : 0;
            b_tile[y][x + e] = j < n && from + y < n ? b[(from + y) * n + j] : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int k = 0; k < GROUP; k++)
            for (int r = 0; r < EACH; r++)
                for (int s = 0; s < EACH; s++)
                    sum[r][s] += a_tile[y + r * GROUP][k] * b_tile[k][x + s * GROUP];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int r = 0; r < EACH; r++)
        for (int s = 0; s < EACH; s++) {
            int i = top + y + r * GROUP, j = left + x + s * GROUP;
            if (i < n && j < n)
                c[i * n + j] = sum[r][s];
        }
}
