/* programs/jacobi.c, by hand. Its author knows that the second grid starts as a copy of the first
 * and is not needed afterwards, so only one grid crosses each way. */
#include "bench.h"
#include "peer.h"

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 4096);
    int steps = bench_size(argc, argv, 2, 1000);
    size_t cells = (size_t)n * n, size_bytes = cells * sizeof(double);
    double *u = bench_allocate(cells, sizeof *u);

    peer_open();
    cl_mem grid[] = {peer_buffer(size_bytes), peer_buffer(size_bytes)};
    cl_kernel relax[] = {peer_kernel("relax"), peer_kernel("relax")};
    peer_arguments(relax[0], &n, 1, (cl_mem[]){grid[0], grid[1]}, 2);
    peer_arguments(relax[1], &n, 1, (cl_mem[]){grid[1], grid[0]}, 2);
    do {
        bench_fill_doubles(u, cells, 1, 0, 100);
        bench_start();
        peer_upload(grid[0], u, size_bytes);
        peer_copy(grid[1], grid[0], size_bytes);
        for (int t = 0; t < steps; t++)
            peer_launch(relax[t % 2], n, n, 64, 4);
        peer_download(u, grid[steps % 2], size_bytes);
    } while (bench_repeat());
    bench_print_checksum("u", u, size_bytes);
    free(u);
    return 0;
}
