/* gpuloop-train LONGEST_S: times the training loops at growing sizes, on every side,
 * until the next call might take longer than that. gpuloop-calibrate --train runs it. */
#include "cost-model/train/loops.h"
#include "cost-model/train/point.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LEAST_SIZE = 256, GROWTH = 4, MOST_COUNT = 1 << 24, SPARE_COUNT = 2 };

static volatile double sink;

static void fill(const struct loop_data *data)
{
    for (int i = 0; i < data->count + SPARE_COUNT; i++) {
        uint32_t mixed = (uint32_t)i * 0x9e3779b9U;
        data->in[i] = mixed * 0x1p-32;
        data->out[i] = 0;
        data->index[i] = (int)((uint64_t)mixed * (uint64_t)data->count >> 32);
    }
}

/* A size is a number of innermost iterations. */
static void sweep(const struct training_loop *loop, struct loop_data data, double longest_s)
{
    for (int64_t size = LEAST_SIZE;; size *= GROWTH) {
        double count = loop->passes ? (double)size / loop->passes : pow((double)size, 2.0 / 3);
        if (count > MOST_COUNT ||
            !point_open(loop->name, (double)size, longest_s, gpuloop_take_sample))
            return;
        data.count = (int)count;
        data.side = (int)sqrt(count);
        fill(&data);
        do {
            point_start();
            sink = loop->run(&data);
        } while (point_repeat());
    }
}

int main(int argc, char **argv)
{
    static double in[MOST_COUNT + SPARE_COUNT], out[MOST_COUNT + SPARE_COUNT];
    static int index[MOST_COUNT + SPARE_COUNT];
    double longest_s = argc == 2 ? strtod(argv[1], NULL) : 0;
    if (!(longest_s > 0)) {
        (void)fputs("gpuloop-train: this is a part of gpuloop-calibrate --train\n", stderr);
        return EXIT_FAILURE;
    }
    gpuloop_take_sample(&(struct cost_sample){0}, SIDE_ORIGINAL);
    for (size_t k = 0; k < training_loop_count; k++)
        sweep(&training_loops[k], (struct loop_data){.in = in, .out = out, .index = index},
              longest_s);
    /* Without the runtime's exit handler, so that no run leaves history for the next. */
    _exit(ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}
