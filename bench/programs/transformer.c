/* A transformer decoder that samples one token at a time. Arguments: tokens, layers, width.
 *
 * The sampler calls qsort between tokens, so the weights stay on the device only on proof that
 * they have not changed. */
#include "bench.h"

#include <math.h>
#include <string.h>

enum { HEAD_WIDTH = 64, WORDS_PER_WIDTH = 32, GROUP_WORDS = 64, FAVOURITES = 8 };

struct layer {
    float *attention_gain, *query, *key, *value, *mix;
    float *feed_gain, *gate, *up, *down;
    float *keys, *values; /* one row for each token so far */
};

struct model {
    int width, hidden, heads, words, length, layer_count;
    float *embedding, *position, *final_gain;
    struct layer *layers;
};

struct state {
    float *x, *normed, *query, *scores, *attended, *gate, *up, *change, *logits;
};

struct candidate {
    float logit;
    int word;
};

/* (1 + x/256)^256, which is close enough for a softmax, and the same on every machine. */
static float rough_exp(float x)
{
    float power = x < -256 ? 0 : 1 + x / 256;
    for (int k = 0; k < 8; k++)
        power *= power;
    return power;
}

static void multiply(float *out, const float *matrix, const float *in, int rows, int columns)
{
#pragma omp parallel for
    for (int i = 0; i < rows; i++) {
        float sum = 0;
        for (int j = 0; j < columns; j++)
            sum += matrix[i * columns + j] * in[j];
        out[i] = sum;
    }
}

static void normalise(float *out, const float *in, const float *gain, int width)
{
    float squares = 0;
    for (int i = 0; i < width; i++)
        squares += in[i] * in[i];
    float scale = 1 / sqrtf(squares / (float)width + 1e-5F);
    for (int i = 0; i < width; i++)
        out[i] = in[i] * scale * gain[i];
}

static void add(float *x, const float *change, int width)
{
    for (int i = 0; i < width; i++)
        x[i] += change[i];
}

static void softmax(float *scores, int count)
{
    float top = scores[0], total = 0;
    for (int t = 1; t < count; t++)
        if (scores[t] > top)
            top = scores[t];
    for (int t = 0; t < count; t++) {
        scores[t] = rough_exp(scores[t] - top);
        total += scores[t];
    }
    for (int t = 0; t < count; t++)
        scores[t] /= total;
}

static void attend(const struct model *model, const struct layer *layer, struct state *s, int count)
{
    int width = model->width;
#pragma omp parallel for
    for (int head = 0; head < model->heads; head++) {
        int first = head * HEAD_WIDTH;
        float *scores = s->scores + head * model->length;
        for (int t = 0; t < count; t++) {
            float dot = 0;
            for (int i = 0; i < HEAD_WIDTH; i++)
                dot += s->query[first + i] * layer->keys[t * width + first + i];
            scores[t] = dot / 8;
        }
        softmax(scores, count);
        for (int i = 0; i < HEAD_WIDTH; i++)
            s->attended[first + i] = 0;
        for (int t = 0; t < count; t++)
            for (int i = 0; i < HEAD_WIDTH; i++)
                s->attended[first + i] += scores[t] * layer->values[t * width + first + i];
    }
}

static void feed_forward(const struct model *model, const struct layer *layer, struct state *s)
{
    normalise(s->normed, s->x, layer->feed_gain, model->width);
    multiply(s->gate, layer->gate, s->normed, model->hidden, model->width);
    multiply(s->up, layer->up, s->normed, model->hidden, model->width);
    for (int i = 0; i < model->hidden; i++)
        s->gate[i] = s->gate[i] / (1 + rough_exp(-s->gate[i])) * s->up[i];
    multiply(s->change, layer->down, s->gate, model->width, model->hidden);
    add(s->x, s->change, model->width);
}

static void forward(const struct model *model, struct state *s, int word, int at)
{
    int width = model->width;
    for (int i = 0; i < width; i++)
        s->x[i] = model->embedding[word * width + i] + model->position[at * width + i];
    for (int l = 0; l < model->layer_count; l++) {
        const struct layer *layer = &model->layers[l];
        normalise(s->normed, s->x, layer->attention_gain, width);
        multiply(s->query, layer->query, s->normed, width, width);
        multiply(layer->keys + at * width, layer->key, s->normed, width, width);
        multiply(layer->values + at * width, layer->value, s->normed, width, width);
        attend(model, layer, s, at + 1);
        multiply(s->change, layer->mix, s->attended, width, width);
        add(s->x, s->change, width);
        feed_forward(model, layer, s);
    }
    normalise(s->normed, s->x, model->final_gain, width);
    multiply(s->logits, model->embedding, s->normed, model->words, width);
}

static int by_logit(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    return a->logit != b->logit ? (a->logit < b->logit) - (a->logit > b->logit) : a->word - b->word;
}

/* One of the best few among the best words of each group. */
static int sample(const float *logits, int words, struct candidate *best, unsigned long long *seed)
{
    int groups = words / GROUP_WORDS;
    for (int group = 0; group < groups; group++) {
        int top = group * GROUP_WORDS;
        for (int word = top + 1; word < (group + 1) * GROUP_WORDS; word++)
            top = logits[word] > logits[top] ? word : top;
        best[group] = (struct candidate){logits[top], top};
    }
    qsort(best, groups, sizeof *best, by_logit);
    return best[(int)bench_random(seed, 0, FAVOURITES - 0.5)].word;
}

static float *floats(size_t count, double lo, double hi)
{
    static unsigned seed;
    float *values = bench_allocate(count, sizeof *values);
    if (lo < hi)
        bench_fill_floats(values, count, ++seed, lo, hi);
    return values;
}

static struct layer random_layer(size_t width, size_t hidden, size_t length)
{
    double spread = 1 / sqrt((double)width);
    struct layer layer;
    layer.attention_gain = floats(width, 0.9, 1.1);
    layer.query = floats(width * width, -spread, spread);
    layer.key = floats(width * width, -spread, spread);
    layer.value = floats(width * width, -spread, spread);
    layer.mix = floats(width * width, -spread, spread);
    layer.feed_gain = floats(width, 0.9, 1.1);
    layer.gate = floats(hidden * width, -spread, spread);
    layer.up = floats(hidden * width, -spread, spread);
    layer.down = floats(width * hidden, -spread, spread);
    layer.keys = floats(length * width, 0, 0);
    layer.values = floats(length * width, 0, 0);
    return layer;
}

int main(int argc, char **argv)
{
    int tokens = bench_size(argc, argv, 1, 512);
    struct model model = {.length = tokens, .layer_count = bench_size(argc, argv, 2, 12)};
    model.heads = (bench_size(argc, argv, 3, 1024) + HEAD_WIDTH - 1) / HEAD_WIDTH;
    model.width = model.heads * HEAD_WIDTH;
    model.hidden = 3 * model.width;
    model.words = WORDS_PER_WIDTH * model.width;
    size_t width = model.width;
    model.embedding = floats(model.words * width, -0.1, 0.1);
    model.position = floats(tokens * width, -0.1, 0.1);
    model.final_gain = floats(width, 0.9, 1.1);
    model.layers = bench_allocate(model.layer_count, sizeof *model.layers);
    for (int l = 0; l < model.layer_count; l++)
        model.layers[l] = random_layer(width, model.hidden, tokens);
    struct state s = {.x = floats(width, 0, 0),
                      .normed = floats(width, 0, 0),
                      .query = floats(width, 0, 0),
                      .scores = floats((size_t)model.heads * tokens, 0, 0),
                      .attended = floats(width, 0, 0),
                      .gate = floats(model.hidden, 0, 0),
                      .up = floats(model.hidden, 0, 0),
                      .change = floats(width, 0, 0),
                      .logits = floats(model.words, 0, 0)};
    struct candidate *best = bench_allocate(model.words / GROUP_WORDS, sizeof *best);
    int *text = bench_allocate(tokens + 1, sizeof *text);
    do {
        unsigned long long seed = 1;
        bench_start();
        for (int at = 0; at < tokens; at++) {
            forward(&model, &s, text[at], at);
            text[at + 1] = sample(s.logits, model.words, best, &seed);
        }
    } while (bench_repeat());
    bench_print_checksum("text", text, (tokens + 1) * sizeof *text);
    bench_print_checksum("logits", s.logits, model.words * sizeof *s.logits);
    return 0;
}
