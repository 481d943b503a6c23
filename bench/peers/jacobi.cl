/* The grid covers the border too, so that each group's rows start aligned. */
kernel void relax(int n, global const double *restrict u, global double *restrict next)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (i < 1 || j < 1 || i >= n - 1 || j >= n - 1)
        return;
    int at = i * n + j;
    next[at] = 0.25 * (u[at - n] + u[at + n] + u[at - 1] + u[at + 1]);
}
