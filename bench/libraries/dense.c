/* Products of square matrices by cuBLAS and CLBlast, with the data already on the device. Each is
 * loaded at run time, and reported as missing if it is not installed. Arguments: n. */
#include "../peers/peer.h"
#include "bench.h"

#include <dlfcn.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>

enum { TRIALS = 5, CUDA_TO_DEVICE = 1, CUDA_TO_HOST = 2, ROW_MAJOR = 101, NOT_TRANSPOSED = 111 };

#define FIND(library, name) (*(void **)&(name) = (library) ? dlsym(library, #name) : NULL)

/* The factors and the product, in the host's memory, as doubles or floats. */
struct product {
    int n;
    bool is_double;
    size_t size_bytes;
    unsigned char *matrices[3];
};

static struct product product_new(int n, bool is_double)
{
    size_t count = (size_t)n * n;
    struct product product = {n, is_double, count * (is_double ? 8 : 4), {NULL}};
    for (unsigned k = 0; k < 3; k++) {
        product.matrices[k] = bench_allocate(product.size_bytes, 1);
        if (is_double)
            bench_fill_doubles((double *)product.matrices[k], count, k + 1, -1, 1);
        else
            bench_fill_floats((float *)product.matrices[k], count, k + 1, -1, 1);
    }
    return product;
}

static double element(const struct product *product, int matrix, int row, int column)
{
    size_t at = (size_t)row * product->n + column;
    return product->is_double ? ((const double *)product->matrices[matrix])[at]
                              : ((const float *)product->matrices[matrix])[at];
}

static void report(const char *library, const struct product *product, double best_s)
{
    int n = product->n;
    double expected = 0;
    for (int k = 0; k < n; k++)
        expected += element(product, 0, n / 2, k) * element(product, 1, k, n / 3);
    if (!(fabs(expected - element(product, 2, n / 2, n / 3)) < 1e-2)) {
        fprintf(stderr, "%s gave a wrong product\n", library);
        exit(1);
    }
    printf("%s, %s: %.0f GFLOP/s\n", library, product->is_double ? "double" : "float",
           2e-9 * n * n * n / best_s);
}

static void by_cublas(const struct product *product)
{
    struct cublas_context;
    int (*cudaMalloc)(unsigned char **, size_t), (*cudaDeviceSynchronize)(void);
    int (*cudaMemcpy)(unsigned char *, const unsigned char *, size_t, int);
    int (*cublasCreate_v2)(struct cublas_context **);
    int (*cublasDgemm_v2)(struct cublas_context *, int, int, int, int, int, const double *,
                          const double *, int, const double *, int, const double *, double *, int);
    int (*cublasSgemm_v2)(struct cublas_context *, int, int, int, int, int, const float *,
                          const float *, int, const float *, int, const float *, float *, int);
    void *cuda = dlopen("libcudart.so", RTLD_NOW), *cublas = dlopen("libcublas.so", RTLD_NOW);
    struct cublas_context *handle = NULL;
    if (!FIND(cuda, cudaMalloc) || !FIND(cuda, cudaMemcpy) || !FIND(cuda, cudaDeviceSynchronize) ||
        !FIND(cublas, cublasCreate_v2) || !FIND(cublas, cublasDgemm_v2) ||
        !FIND(cublas, cublasSgemm_v2) || cublasCreate_v2(&handle)) {
        puts("cuBLAS: missing");
        return;
    }
    int n = product->n;
    unsigned char *m[3] = {NULL};
    for (int k = 0; k < 3; k++)
        if (cudaMalloc(&m[k], product->size_bytes) ||
            cudaMemcpy(m[k], product->matrices[k], product->size_bytes, CUDA_TO_DEVICE))
            exit(1);
    double best_s = INFINITY;
    /* Its matrices go by columns, so the factors change places. */
    for (int trial = 0; trial < TRIALS; trial++) {
        double start_s = omp_get_wtime();
        if (product->is_double)
            cublasDgemm_v2(handle, 0, 0, n, n, n, &(double){1}, (double *)m[1], n, (double *)m[0],
                           n, &(double){0}, (double *)m[2], n);
        else
            cublasSgemm_v2(handle, 0, 0, n, n, n, &(float){1}, (float *)m[1], n, (float *)m[0], n,
                           &(float){0}, (float *)m[2], n);
        cudaDeviceSynchronize();
        best_s = fmin(best_s, omp_get_wtime() - start_s);
    }
    cudaMemcpy(product->matrices[2], m[2], product->size_bytes, CUDA_TO_HOST);
    report("cuBLAS", product, best_s);
}

#define CLBLAST_GEMM(name, real)                                                                   \
    int (*(name))(int, int, int, size_t, size_t, size_t, real, cl_mem, size_t, size_t, cl_mem,     \
                  size_t, size_t, real, cl_mem, size_t, size_t, cl_command_queue *, cl_event *)

static void by_clblast(const struct product *product)
{
    static cl_command_queue queue;
    CLBLAST_GEMM(CLBlastDgemm, double);
    CLBLAST_GEMM(CLBlastSgemm, float);
    void *clblast = dlopen("libclblast.so.1", RTLD_NOW);
    if (!FIND(clblast, CLBlastDgemm) || !FIND(clblast, CLBlastSgemm)) {
        puts("CLBlast: missing");
        return;
    }
    queue = queue ? queue : peer_open_device();
    size_t n = product->n;
    cl_mem m[3];
    for (int k = 0; k < 3; k++) {
        m[k] = peer_buffer(product->size_bytes);
        peer_upload(m[k], product->matrices[k == 2 ? 0 : k], product->size_bytes);
    }
    double best_s = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        double start_s = omp_get_wtime();
        if (product->is_double)
            CLBlastDgemm(ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, n, n, n, 1, m[0], 0, n, m[1], 0,
                         n, 0, m[2], 0, n, &queue, NULL);
        else
            CLBlastSgemm(ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, n, n, n, 1, m[0], 0, n, m[1], 0,
                         n, 0, m[2], 0, n, &queue, NULL);
        clFinish(queue);
        best_s = fmin(best_s, omp_get_wtime() - start_s);
    }
    peer_download(product->matrices[2], m[2], product->size_bytes);
    report("CLBlast", product, best_s);
}

int main(int argc, char **argv)
{
    for (int is_double = 1; is_double >= 0; is_double--) {
        struct product product = product_new(bench_size(argc, argv, 1, 4096), is_double);
        by_cublas(&product);
        by_clblast(&product);
        for (int k = 0; k < 3; k++)
            free(product.matrices[k]);
    }
    return 0;
}
