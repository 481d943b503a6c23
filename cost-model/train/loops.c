/* Between them these have each depth, each pattern, and from one to hundreds of operations for each
 * byte. */
#include "cost-model/train/loops.h"

#include <math.h>

enum { STEPS = 16, ROUNDS = 64, BINS = 64 };

static double scale(const struct loop_data *data)
{
    const double *in = data->in;
    double *out = data->out;
    for (int i = 0, count = data->count; i < count; i++)
        out[i] = 3 * in[i] + 1;
    return 0;
}

static double decay(const struct loop_data *data)
{
    const double *in = data->in;
    double *out = data->out;
    for (int i = 0, count = data->count; i < count; i++)
        out[i] = exp(-in[i]) * cos(9 * in[i]);
    return 0;
}

static double roots(const struct loop_data *data)
{
    const double *in = data->in;
    double *out = data->out;
    for (int i = 0, count = data->count; i < count; i++) {
        double root = 1;
        for (int k = 0; k < ROUNDS; k++)
            root = (root + (in[i] + 1) / root) / 2;
        out[i] = root;
    }
    return 0;
}

static double smooth(const struct loop_data *data)
{
    const double *from = data->in;
    double *to = data->out, *other = data->in;
    for (int step = 0, count = data->count; step < STEPS; step++) {
        for (int i = 1; i < count; i++)
            to[i] = (from[i - 1] + from[i] + from[i + 1]) / 3;
        from = to;
        to = other;
        other = (double *)from;
    }
    return 0;
}

static double distances(const struct loop_data *data)
{
    const double *in = data->in;
    double *out = data->out;
    for (int i = 0, side = data->side; i < side; i++)
        for (int j = 0; j < side; j++) {
            double sum = 0;
            for (int k = 0; k < side; k++)
                sum += fabs(in[i * side + k] - in[j * side + k]);
            out[i * side + j] = sum;
        }
    return 0;
}

static double gather(const struct loop_data *data)
{
    const double *in = data->in;
    const int *index = data->index;
    double *out = data->out;
    for (int i = 0, count = data->count; i < count; i++)
        out[i] = in[index[i]];
    return 0;
}

static double hash(const struct loop_data *data)
{
    unsigned sum = 0;
    for (int i = 0, count = data->count; i < count; i++)
        sum += (unsigned)i * (unsigned)i % 1009;
    return sum;
}

static double norm(const struct loop_data *data)
{
    const double *in = data->in;
    double sum = 0;
    for (int i = 0, count = data->count; i < count; i++)
        sum += sqrt(in[i] * in[i] + 1);
    return sum;
}

static double tally(const struct loop_data *data)
{
    static unsigned bins[BINS];
    const int *index = data->index;
    for (int i = 0, count = data->count; i < count; i++)
        bins[index[i] & (BINS - 1)]++;
    return bins[0];
}

static double paths(const struct loop_data *data)
{
    const double *in = data->in;
    double *out = data->out;
    for (int i = 1, side = data->side; i < side; i++)
        for (int j = 1; j < side; j++)
            out[i * side + j] =
                in[i * side + j] + (out[(i - 1) * side + j] + out[i * side + j - 1]) / 2;
    return 0;
}

const struct training_loop training_loops[] = {
    {"scale", scale, 1},       {"decay", decay, 1},         {"roots", roots, ROUNDS},
    {"smooth", smooth, STEPS}, {"distances", distances, 0}, {"gather", gather, 1},
    {"hash", hash, 1},         {"norm", norm, 1},           {"tally", tally, 1},
    {"paths", paths, 1},
};

const size_t training_loop_count = sizeof training_loops / sizeof *training_loops;
