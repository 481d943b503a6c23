/* The forward pass of a 784-512-256-10 perceptron over a batch. Arguments: batch. */
#include "bench.h"

enum { LAYERS = 3 };

struct layer {
    int inputs, outputs;
    bool relu;
    float *weights, *bias, *activations;
};

static void dense(const struct layer *layer, int batch, const float *in)
{
#pragma omp parallel for
    for (int s = 0; s < batch; s++)
        for (int o = 0; o < layer->outputs; o++) {
            float sum = layer->bias ? layer->bias[o] : 0;
            for (int i = 0; i < layer->inputs; i++)
                sum += layer->weights[o * layer->inputs + i] * in[s * layer->inputs + i];
            layer->activations[s * layer->outputs + o] = layer->relu && sum < 0 ? 0 : sum;
        }
}

static const float *forward(const struct layer *layers, int batch, const float *in)
{
    for (int l = 0; l < LAYERS; l++) {
        dense(&layers[l], batch, in);
        in = layers[l].activations;
    }
    return in;
}

static struct layer random_layer(int inputs, int outputs, bool hidden, int batch)
{
    struct layer layer = {.inputs = inputs, .outputs = outputs, .relu = hidden};
    layer.weights = bench_allocate((size_t)inputs * outputs, sizeof *layer.weights);
    layer.activations = bench_allocate((size_t)batch * outputs, sizeof *layer.activations);
    bench_fill_floats(layer.weights, (size_t)inputs * outputs, inputs, -0.1, 0.1);
    if (hidden) {
        layer.bias = bench_allocate(outputs, sizeof *layer.bias);
        bench_fill_floats(layer.bias, outputs, 2, -0.1, 0.1);
    }
    return layer;
}

int main(int argc, char **argv)
{
    int batch = bench_size(argc, argv, 1, 8192);
    struct layer layers[LAYERS] = {random_layer(784, 512, true, batch),
                                   random_layer(512, 256, true, batch),
                                   random_layer(256, 10, false, batch)};
    float *images = bench_allocate((size_t)batch * layers[0].inputs, sizeof *images);
    const float *scores = NULL;
    bench_fill_floats(images, (size_t)batch * layers[0].inputs, 1, 0, 1);
    do {
        bench_start();
        scores = forward(layers, batch, images);
    } while (bench_repeat());
    bench_print_checksum("scores", scores, sizeof *scores * batch * layers[LAYERS - 1].outputs);
    for (int l = 0; l < LAYERS; l++) {
        free(layers[l].weights);
        free(layers[l].bias);
        free(layers[l].activations);
    }
    free(images);
    return 0;
}
