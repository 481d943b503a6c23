/* Writes a profile's text. */
#include "cost-model/profile-keys.h"
#include "cost-model/profile.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct output {
    char *text;
    size_t length;
};

__attribute__((format(printf, 2, 3))) static void put(struct output *out, const char *format, ...)
{
    size_t room = PROFILE_MAX_TEXT_BYTES - out->length;
    va_list args;
    va_start(args, format);
    int length = vsnprintf(out->text + out->length, room, format, args);
    va_end(args);
    if (length > 0 && (size_t)length < room)
        out->length += (size_t)length;
}

/* Three significant digits or more, through integers, which no locale alters. */
static void put_number(struct output *out, double value)
{
    if (!(value >= PROFILE_LEAST_VALUE))
        value = PROFILE_LEAST_VALUE;
    if (value > PROFILE_GREATEST_VALUE)
        value = PROFILE_GREATEST_VALUE;
    int decimals = 0;
    long long scale = 1;
    for (; value * (double)scale < 100; scale *= 10)
        decimals++;
    long long digits = (long long)(value * (double)scale * 2 + 1) / 2;
    for (; decimals > 0 && digits % 10 == 0; decimals--) {
        digits /= 10;
        scale /= 10;
    }
    if (decimals == 0)
        put(out, "%lld", digits);
    else
        put(out, "%lld.%0*lld", digits / scale, decimals, digits % scale);
}

static void put_keys(struct output *out, const struct profile_key *keys, const char *section)
{
    for (const struct profile_key *key = keys; key->name; key++) {
        double value;
        memcpy(&value, section + key->offset_bytes, sizeof value);
        put(out, "%s = ", key->name);
        put_number(out, value / key->unit);
        put(out, "\n");
    }
}

static void put_classifier(struct output *out, const struct profile_classifier *classifier)
{
    const struct classifier_table *table = &classifier->table;
    put(out, "\n[classifier]\nname = %s\nin_use = %s\n", classifier->device,
        classifier->in_use ? "yes" : "no");
    for (const struct classifier_rule *rule = table->rules; rule < table->rules + table->rule_count;
         rule++) {
        put(out, "%s =%s", classifier_side_names[rule->side], rule->test_count ? "" : " always");
        for (size_t k = 0; k < rule->test_count; k++) {
            const struct classifier_test *test = &rule->tests[k];
            put(out, "%s %s %s ", k ? " and" : "", classifier_trait_names[test->trait],
                test->is_below ? "<" : ">=");
            put_number(out, test->limit);
        }
        put(out, "\n");
    }
}

size_t profile_format(const struct profile *profile, char text[PROFILE_MAX_TEXT_BYTES])
{
    struct output out = {text, 0};
    text[0] = '\0';
    put(&out, "# What this machine's parts cost, as measured by gpuloop-calibrate.\n"
              "# It decides where loops run, never what they compute. You may edit it.\n");
    put(&out, "version = %d\n\n[host]\nname = %s\n", PROFILE_VERSION, profile->host.name);
    put_keys(&out, profile_host_keys, (const char *)&profile->host);
    for (size_t k = 0; k < profile->device_count; k++) {
        const struct profile_device *device = &profile->devices[k];
        put(&out, "\n[%s]\nname = %s\ndriver = %s\n", device->is_gpu ? "gpu" : "cpu", device->name,
            device->driver);
        put_keys(&out, profile_device_keys, (const char *)device);
    }
    if (profile->classifier.table.rule_count)
        put_classifier(&out, &profile->classifier);
    put(&out, "\n[end]\n");
    return out.length;
}
