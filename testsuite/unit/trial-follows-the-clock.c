// A region is tried whole on the device only once it has paid for that, and stays only if faster.
#include "runtime/trial.h"

#include <stdio.h>

static int failures;

static void expect(bool holds, const char *what)
{
    if (!holds)
        printf("FAIL: %s\n", what);
    failures += !holds;
}

struct world {
    double host_s, predicted_s, device_s;
    int unready_entries;
    bool is_hopeless;
};

/* Returns how many of the entries ran on the device. */
static int play(struct world world, int entries)
{
    struct trial trial = {0};
    int on_device = 0;
    for (int k = 0; k < entries; k++) {
        struct trial_entry entry = {.stage = trial.stage,
                                    .work = 1000000,
                                    .kernels_s = world.predicted_s,
                                    .is_hopeless = world.is_hopeless};
        entry.was_unready = entry.stage == TRIAL_PREPARING && world.unready_entries-- > 0;
        entry.host_s = entry.stage == TRIAL_RUNNING ? 0 : world.host_s;
        entry.elapsed_s = entry.stage == TRIAL_RUNNING ? world.device_s : world.host_s;
        if (entry.stage == TRIAL_RUNNING && on_device++ == 100)
            entry.elapsed_s = 1;
        trial_note(&trial, &entry);
    }
    return on_device;
}

int main(void)
{
    const struct world good = {.host_s = 0.02, .predicted_s = 0.03, .device_s = 0.005};
    struct world world = good;
    expect(play(good, 1000) > 950, "a faster device keeps the region, through one interruption");
    expect(play(good, 20) == 0, "a few entries start nothing");
    world.unready_entries = 500;
    expect(play(world, 1000) < 500 && play(world, 1000) > 450, "it waits for the builds");
    world = good;
    world.device_s = 0.03;
    expect(play(world, 10000) > 0 && play(world, 10000) < 40, "a slower one is seldom tried");
    world = good;
    world.predicted_s = 0.07;
    expect(play(world, 1000) == 0, "nor is one that is predicted to be far slower");
    world = good;
    world.is_hopeless = true;
    expect(play(world, 1000) == 0, "nor one that is no GPU");
    world = good;
    world.host_s /= 1000;
    world.predicted_s /= 1000;
    expect(play(world, 1000) == 0, "a brief program starts nothing");
    return failures != 0;
}
