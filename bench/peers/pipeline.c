/* programs/pipeline.c, by hand. */
#include "bench.h"
#include "peer.h"

int main(int argc, char **argv)
{
    int size[] = {bench_size(argc, argv, 1, 7680), bench_size(argc, argv, 2, 4320)};
    size_t pixels = (size_t)size[0] * size[1];
    unsigned char *in = bench_allocate(pixels, sizeof *in);
    unsigned char *out = bench_allocate(pixels, sizeof *out);
    bench_fill_bytes(in, pixels, 1, 0, 255);

    peer_open();
    cl_kernel blur = peer_kernel("blur"), edges = peer_kernel("edges");
    cl_mem image = peer_buffer(pixels), blurred = peer_buffer(pixels * sizeof(float));
    peer_arguments(blur, size, 2, (cl_mem[]){image, blurred}, 2);
    peer_arguments(edges, size, 2, (cl_mem[]){blurred, image}, 2);
    do {
        bench_start();
        peer_upload(image, in, pixels);
        peer_launch(blur, size[0], size[1], 64, 4);
        peer_launch(edges, size[0], size[1], 64, 4);
        peer_download(out, image, pixels);
    } while (bench_repeat());
    bench_print_checksum("edges", out, pixels);
    free(in);
    free(out);
    return 0;
}
