#include "report/plot.h"

#include "report/wording.h"

#include <math.h>

enum { WIDTH = 480, HEIGHT = 240, LEFT = 64, RIGHT = 464, TOP = 12, BOTTOM = 196, MAX_TICKS = 6 };

enum series { PREDICTED_ORIGINAL, PREDICTED_DEVICE, MEASURED, SERIES };

/* Both are logarithmic, from 10^lo to 10^hi. */
struct axis {
    double lo, hi;
};

/* Not positive if there is no such point. */
static double call_s(const struct size_class *size, enum series series)
{
    if (series == MEASURED)
        return size->measured_calls > 0 ? size->measured_warm_s / size->measured_calls : 0;
    return (series == PREDICTED_ORIGINAL ? size->predicted_original_s
                                         : size->predicted_warm_device_s) /
           size->calls;
}

static void include(struct axis *axis, double value)
{
    axis->lo = fmin(axis->lo, floor(log10(value) - 0.05));
    axis->hi = fmax(axis->hi, ceil(log10(value) + 0.05));
}

static double place(struct axis axis, double value, int from, int to)
{
    return from + (log10(value) - axis.lo) / (axis.hi - axis.lo) * (to - from);
}

static int tick_step(struct axis axis)
{
    return (int)ceil((axis.hi - axis.lo) / MAX_TICKS);
}

static void draw_axes(FILE *out, struct axis x, struct axis y)
{
    for (int power = (int)x.lo; power <= (int)x.hi; power += tick_step(x)) {
        double at = place(x, pow(10, power), LEFT, RIGHT);
        (void)fprintf(out,
                      "<path class=grid d='M%.1f %dV%d'/>"
                      "<text x='%.1f' y='%d' text-anchor='middle'>1e%d</text>",
                      at, TOP, BOTTOM, at, BOTTOM + 16, power);
    }
    for (int power = (int)y.lo; power <= (int)y.hi; power += tick_step(y)) {
        double at = place(y, pow(10, power), BOTTOM, TOP);
        (void)fprintf(out,
                      "<path class=grid d='M%d %.1fH%d'/>"
                      "<text x='%d' y='%.1f' text-anchor='end'>%s</text>",
                      LEFT, at, RIGHT, LEFT - 6, at + 4, wording_seconds(pow(10, power)).text);
    }
    (void)fprintf(out, "<text x='%d' y='%d' text-anchor='middle'>iterations in one call</text>",
                  (LEFT + RIGHT) / 2, HEIGHT - 8);
}

static void draw_series(FILE *out, const struct loop *loop, enum series series, struct axis x,
                        struct axis y)
{
    double last_x = -1;
    double last_y = -1;
    for (const struct size_class *size = loop->sizes; size; size = size->next) {
        double seconds = call_s(size, series);
        if (seconds <= 0)
            continue;
        bool device = series == MEASURED ? size->on_device : series == PREDICTED_DEVICE;
        const char *side = device ? "device" : "original";
        double at_x = place(x, size->iterations / size->calls, LEFT, RIGHT);
        double at_y = place(y, seconds, BOTTOM, TOP);
        if (series != MEASURED && last_x >= 0)
            (void)fprintf(out, "<path class=%s d='M%.1f %.1fL%.1f %.1f'/>", side, last_x, last_y,
                          at_x, at_y);
        (void)fprintf(
            out,
            "<circle class='%s%s' cx='%.1f' cy='%.1f' r='%d'><title>%s, %s: %s</title></circle>",
            side, series == MEASURED ? " measured" : "", at_x, at_y, series == MEASURED ? 3 : 5,
            side, series == MEASURED ? "measured" : "predicted", wording_seconds(seconds).text);
        last_x = at_x;
        last_y = at_y;
    }
}

bool plot_crossover(FILE *out, const struct loop *loop)
{
    struct axis x = {INFINITY, -INFINITY};
    struct axis y = x;
    for (const struct size_class *size = loop->sizes; size; size = size->next)
        for (enum series series = 0; series < SERIES; series++)
            if (call_s(size, series) > 0) {
                include(&x, size->iterations / size->calls);
                include(&y, call_s(size, series));
            }
    if (x.lo > x.hi)
        return false;
    (void)fprintf(
        out,
        "<svg viewBox='0 0 %d %d' role=img aria-label='Time of one call against its iterations'>",
        WIDTH, HEIGHT);
    draw_axes(out, x, y);
    for (enum series series = 0; series < SERIES; series++)
        draw_series(out, loop, series, x, y);
    (void)fputs("</svg>\n", out);
    return true;
}
