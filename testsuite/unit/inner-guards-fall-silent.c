/* A region inside a twin is never entered. If it is small, its guard stops asking. */
#include "testsuite/unit/core-builder.h"

int main(void)
{
    static struct built outer, small, large;
    static struct gpuloop_run room;
    const struct loop loop = {.in = USE_READ, .out = USE_FILL, .body = "OUT(i) = IN(i);"};
    build(&outer, &loop, 1);
    build(&small, &loop, 1);
    build(&large, &loop, 1);
    setenv("GPULOOP_THREADS", "2", 1);
    api = gpuloop_connect(GPULOOP_ABI_VERSION);

    begin(&outer);
    CHECK(!api->begin(&room, &small.site, &small.region, GPULOOP_WORK_FLOOR - 1, 1));
    CHECK(!api->begin(&room, &large.site, &large.region, GPULOOP_WORK_FLOOR, 1));
    api->end(&run);
    CHECK(small.site.threshold == GPULOOP_WORK_FLOOR && large.site.threshold == 0);
    return 0;
}
