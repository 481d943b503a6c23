/* History carries a measured cost to the next process, unless it is damaged or open to others. */
#define _POSIX_C_SOURCE 200809L

#include "testsuite/unit/cost-simulator.h"

#include <glob.h>
#include <sys/stat.h>

/* It cannot be sliced, so only history can tell how long it is before it runs. */
static struct job underrated(void)
{
    return (struct job){mandelbrot(1024), .host_s = 30, .kernel_s = 0.01, .whole = true};
}

static void runs_on_the_host_and_saves(void)
{
    struct job job = underrated();
    EXPECT(near(enter(&job, 1), 1));
    policy_save();
}

static void goes_to_the_device(void)
{
    struct job job = underrated();
    EXPECT(enter(&job, 1) < 0.05);
}

static void a_short_program_saves_nothing(void)
{
    struct job job = {multiply(200), .host_s = 4e-3};
    enter(&job, 2);
    policy_save();
    EXPECT(access("cache", F_OK) != 0);
}

static void another_driver_is_noticed(void)
{
    EXPECT(!policy_profile_problem());
    policy_use_device(&(struct policy_device){"card", "2.0", true, 132, 1980});
    EXPECT(policy_profile_problem() && strstr(policy_profile_problem(), "driver 1.0"));
}

static void another_host_is_noticed(void)
{
    EXPECT(policy_profile_problem() && strstr(policy_profile_problem(), "measured on \"Z80\""));
}

int main(void)
{
    glob_t found;
    in_new_process(a_short_program_saves_nothing);
    in_new_process(runs_on_the_host_and_saves);
    in_new_process(goes_to_the_device);
    if (glob("cache/history/*", 0, NULL, &found) != 0 || found.gl_pathc != 1)
        return puts("expected one history file");
    const char *path = found.gl_pathv[0];

    EXPECT(chmod(path, 0666) == 0);
    in_new_process(runs_on_the_host_and_saves);
    EXPECT(chmod("cache/history", 0777) == 0);
    in_new_process(runs_on_the_host_and_saves);
    EXPECT(chmod("cache/history", 0700) == 0);
    EXPECT(truncate(path, 70) == 0);
    in_new_process(runs_on_the_host_and_saves);

    write_text(path, "gpuloop-history 3\ndevice 0\nbuilt 0\ngain 0\ncopy 0\ncompute 0\n"
                     "host 1000000000\nthreads 0\nwork 0\nend\n");
    in_new_process(runs_on_the_host_and_saves);
    write_text(path, "gpuloop-history 1\ndevice 0\nbuilt 0\ngain 0\ncopy 0\ncompute 0\n"
                     "host 1000000000\nend\n");
    in_new_process(goes_to_the_device);

    /* New figures make old corrections meaningless. */
    write_text("profile", "version = 1\n[gpu]\nname = card\ndriver = 1.0\nint_ps = 1\n[end]\n");
    in_new_process(runs_on_the_host_and_saves);
    in_new_process(another_driver_is_noticed);
    write_text("profile", "version = 1\n[host]\nname = Z80\n[end]\n");
    in_new_process(another_host_is_noticed);
    globfree(&found);
    return failures > 0;
}
