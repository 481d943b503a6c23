/* A brief nest runs on the host unasked, but not once it has grown, or the device has its data. */
#include "testsuite/unit/core-builder.h"

enum { FEW = 8, MANY = 1 << 20, REPEATS = 5 };

TWIN(add, out[i] = in[i] + p)

static void write_profile(void)
{
    FILE *file = fopen("profile", "w");
    CHECK(file && fputs("version = 2\n[host]\nint_ns = 1000\n", file) >= 0);
    for (int k = 0; k < 2; k++)
        CHECK(fprintf(file, "[%s]\nint_ps = 1\nstart_ms = 0.001\nbuild_ms = 0.001\n",
                      k ? "gpu" : "cpu") > 0);
    CHECK(fputs("[end]\n", file) >= 0 && fclose(file) == 0);
}

int main(void)
{
    static struct built built;
    static int64_t a[MANY], b[MANY], c[MANY];
    const struct loop loop = {USE_READ, USE_FILL, 0, "OUT(i) = IN(i) + p;", false};
    write_profile();
    setenv("GPULOOP_PROFILE", "profile", 1);
    setenv("GPULOOP_THREADS", "1", 1);
    setenv("GPULOOP_CACHE", "/dev/null/none", 1);
    connect_in_mode("auto");
    build(&built, (const struct loop[]){loop, loop}, 2);
    /* A slice would show that the host is not as slow as the profile says. */
    struct gpuloop_nest *nests = (struct gpuloop_nest *)(built.bytes + built.region.nests.offset);
    nests[1].flags &= ~(uint32_t)GPULOOP_NEST_SLICEABLE;
    fill_sequence(a, MANY, 1);

    begin(&built);
    for (int k = 0; k < REPEATS; k++)
        CHECK(launch(0, add, FEW, b, c, 0) == GPULOOP_RAN_TWIN);
    CHECK(launch(1, add, MANY, a, b, 7) == GPULOOP_RAN_DEVICE);
    launch(0, add, FEW, b, c, 0);
    api->end(&run);
    CHECK(is_sequence(c, FEW, 7, 1));
    CHECK(logged_count("iterations") == MANY + (REPEATS + 1) * FEW);

    begin(&built);
    for (int k = 0; k < REPEATS; k++)
        launch(1, add, FEW, a, b, 0);
    CHECK(launch(1, add, MANY, a, b, 0) == GPULOOP_RAN_DEVICE);
    api->end(&run);
    return 0;
}
