/* programs/matmul.c, by hand. */
#include "bench.h"
#include "peer.h"

enum { GROUP = 16, EACH = 4 };

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 2048);
    size_t count = (size_t)n * n, size_bytes = count * sizeof(double);
    double *a = bench_allocate(count, sizeof *a);
    double *b = bench_allocate(count, sizeof *b);
    double *c = bench_allocate(count, sizeof *c);
    bench_fill_doubles(a, count, 1, -1, 1);
    bench_fill_doubles(b, count, 2, -1, 1);

    peer_open();
    cl_kernel multiply = peer_kernel("multiply");
    cl_mem matrices[] = {peer_buffer(size_bytes), peer_buffer(size_bytes), peer_buffer(size_bytes)};
    peer_arguments(multiply, &n, 1, matrices, 3);
    size_t items = (n + EACH - 1) / EACH;
    do {
        bench_start();
        peer_upload(matrices[0], a, size_bytes);
        peer_upload(matrices[1], b, size_bytes);
        peer_launch(multiply, items, items, GROUP, GROUP);
        peer_download(c, matrices[2], size_bytes);
    } while (bench_repeat());
    bench_print_checksum("c", c, size_bytes);
    free(a);
    free(b);
    free(c);
    return 0;
}
