/* programs/nbody.c, by hand. */
#include "bench.h"
#include "peer.h"

enum { GROUP = 128 };

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 16384);
    int steps = bench_size(argc, argv, 2, 100);
    size_t body_bytes = 4 * sizeof(double) * n, velocity_bytes = 3 * sizeof(double) * n;
    double *body = bench_allocate(body_bytes, 1);
    double *velocity = bench_allocate(velocity_bytes, 1);

    peer_open();
    cl_kernel accelerate = peer_kernel("accelerate"), advance = peer_kernel("advance");
    cl_mem state[] = {peer_buffer(body_bytes), peer_buffer(velocity_bytes)};
    peer_arguments(accelerate, &n, 1, state, 2);
    peer_arguments(advance, &n, 1, state, 2);
    do {
        bench_fill_doubles(body, (size_t)n * 4, 1, 0, 1);
        bench_fill_doubles(velocity, (size_t)n * 3, 2, -1, 1);
        bench_start();
        peer_upload(state[0], body, body_bytes);
        peer_upload(state[1], velocity, velocity_bytes);
        for (int t = 0; t < steps; t++) {
            peer_launch(accelerate, n, 1, GROUP, 1);
            peer_launch(advance, n, 1, GROUP, 1);
        }
        peer_download(body, state[0], body_bytes);
        peer_download(velocity, state[1], velocity_bytes);
    } while (bench_repeat());
    bench_print_checksum("bodies", body, body_bytes);
    bench_print_checksum("velocities", velocity, velocity_bytes);
    free(body);
    free(velocity);
    return 0;
}
