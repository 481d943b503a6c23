/* Verify mode keeps the original's result, and names the first element that a kernel got wrong. */
#include "core-builder.h"

enum { N = 3000 };

TWIN(twice, out[i] = 2 * in[i])
TWIN(find, values[SLOT_RESULT] = (uint64_t)i; if (in[i] >= 500) return 1)

static struct built map_region, find_region;
static int64_t a[N], b[N];

int main(void)
{
    connect_in_mode("verify");
    fill_sequence(a, N, 1);
    build(&map_region,
          &(struct loop){USE_READ, USE_FILL, 0, "OUT(i) = 2 * IN(i) + (i >= p);", false}, 1);
    CHECK(launch_sole(&map_region, twice, N, a, b, N) == GPULOOP_RAN_TWIN &&
          logged("\"verified\""));
    CHECK(launch_sole(&map_region, twice, N, a, b, 2990) == GPULOOP_RAN_TWIN);
    CHECK(is_sequence(b, N, 0, 2) && logged("\"mismatch\""));
    CHECK(logged("out[2990] is 5980 (0x175c) in the original and 5981 (0x175d) on the device"));
    CHECK(logged("values that differ: 10"));

    build(&find_region,
          &(struct loop){USE_MAYBE_READ, USE_NONE, GPULOOP_NEST_SEARCH | GPULOOP_NEST_SYNC,
                         "if (IN(i) >= p) atom_min(&status->results[0], i);", false},
          1);
    const int64_t limits[] = {500, 499, 501, N};
    for (int k = 0; k < 4; k++) {
        launch_sole(&find_region, find, N, a, NULL, limits[k]);
        CHECK(slots[SLOT_RESULT] == 500 && logged(k ? "\"mismatch\"" : "\"verified\""));
    }
    return 0;
}
