/* A profile survives editors and locales, or is refused with its line and the cause. */
#include "cost-model/profile.h"
#include "testsuite/unit/cost-fixture.h"

#include <string.h>

static struct profile profile;
static struct profile_error error;

static bool parse(const char *text)
{
    return profile_parse(text, strlen(text), &profile, &error);
}

static bool reads_as(const char *line, double chain_ns)
{
    char text[200];
    (void)snprintf(text, sizeof text, "version = 1\n[host]\n%s\n[end]\n", line);
    return parse(text) && near(profile.host.chain_s, chain_ns * 1e-9);
}

static bool refused(const char *line, const char *cause)
{
    return !reads_as(line, 0) && error.line == 3 && strstr(error.cause, cause);
}

static void round_trip(void)
{
    static struct profile full = {.device_count = PROFILE_MAX_DEVICES};
    static char text[PROFILE_MAX_TEXT_BYTES];
    static char again[PROFILE_MAX_TEXT_BYTES];
    full.host = profile_default_host();
    for (size_t k = 0; k < full.device_count; k++) {
        full.devices[k] = k % 2 ? profile_default_cpu(&full.host, 7) : profile_default_gpu(20, 900);
        profile_copy_name(full.devices[k].name, " Card #1 = \"fast\"\n");
    }
    size_t length = profile_format(&full, text);
    EXPECT(parse(text) && profile.device_count == full.device_count);
    EXPECT(near(profile.devices[0].op_s[GPULOOP_OP_POW], full.devices[0].op_s[GPULOOP_OP_POW]));
    EXPECT(profile_find_device(&profile, "Card #1 = \"fast\" ") == &profile.devices[0]);
    EXPECT(profile_format(&profile, again) == length && strcmp(text, again) == 0);

    full.device_count = 1;
    length = profile_format(&full, text);
    for (size_t cut = 0; cut < length - 1; cut++)
        EXPECT(!profile_parse(text, cut, &profile, &error) && *error.cause);
    EXPECT(!profile_parse(text, length / 2, &profile, &error) && strstr(error.cause, "cut short"));
}

int main(void)
{
    round_trip();
    EXPECT(reads_as("chain_ns = 1.5", 1.5));
    EXPECT(reads_as("chain_ns = 1,5", 1.5));
    EXPECT(reads_as("chain_ns = 0,125", 0.125));
    EXPECT(reads_as("\tChain_NS=+25E-1  # measured", 2.5));
    EXPECT(reads_as("chain_ns\xc2\xa0= \"3\"", 3));
    EXPECT(reads_as("chain_ns = 1\nname = X\xc2\xa0Y", 1) && strcmp(profile.host.name, "X Y") == 0);
    EXPECT(refused("chain_ns = 1,250", "ambiguous"));
    EXPECT(refused("chain_ns = 1 ns", "plain number"));
    EXPECT(refused("chain_ns = nan", "plain number"));
    EXPECT(refused("chain_ns =", "plain number"));
    EXPECT(refused("chain_ns = -1", "between"));
    EXPECT(refused("chain_ns = 0", "between"));
    EXPECT(refused("chian_ns = 1", "chian_ns"));
    EXPECT(refused("chain_ns: 1", "key = value"));
    EXPECT(refused("[gpus]", "[gpus]"));
    EXPECT(!reads_as("chain_ns = 1\nchain_ns = 2", 0) && strstr(error.cause, "twice"));

    EXPECT(parse("\xef\xbb\xbfversion = 1\r\n[gpu]\r\nlanes = 7\r\n[end]"));
    EXPECT(profile.devices[0].lanes == 7 && profile.devices[0].launch_s > 0);
    EXPECT(!parse("version = 1\r\n\r\n[gpu]\rlanes = x\r\n[end]") && error.line == 4);
    EXPECT(!parse("version = 3\n[end]\n") && strstr(error.cause, "version 3"));
    EXPECT(!profile_parse("\xff\xfev\0e\0", 6, &profile, &error) && strstr(error.cause, "UTF-16"));
    return failures > 0;
}
