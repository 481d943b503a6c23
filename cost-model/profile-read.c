/* Reads a profile's text, as gpuloop-calibrate wrote it or as an editor saved it. */
#include "cost-model/profile-keys.h"
#include "cost-model/profile.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_LINE_BYTES = 512 };

struct reader {
    struct profile *profile;
    struct profile_error *error;
    bool has_version, has_host, has_classifier, has_end;
    bool in_classifier;
    /* The current section; all null before the first. */
    const struct profile_key *keys;
    char *fields, *name, *driver;
    uint64_t keys_seen;
};

__attribute__((format(printf, 2, 3))) static bool fail(struct reader *reader, const char *format,
                                                       ...)
{
    va_list args;
    va_start(args, format);
    (void)vsnprintf(reader->error->cause, sizeof reader->error->cause, format, args);
    va_end(args);
    return false;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_blank(char c)
{
    return (unsigned char)c <= ' ';
}

static char *trim(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && is_blank(text[length - 1]))
        text[--length] = '\0';
    while (*text && is_blank(*text))
        text++;
    return text;
}

static char *lower(char *text)
{
    for (char *c = text; *c; c++)
        if (*c >= 'A' && *c <= 'Z')
            *c = (char)(*c - 'A' + 'a');
    return text;
}

static char *without_comment(char *text)
{
    text[strcspn(text, "#")] = '\0';
    return trim(text);
}

static char *unquote(char *text)
{
    size_t length = strlen(text);
    if (length < 2 || (text[0] != '"' && text[0] != '\'') || text[length - 1] != text[0])
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

void profile_copy_name(char to[PROFILE_NAME_BYTES], const char *from)
{
    char line[PROFILE_NAME_BYTES] = {0};
    for (size_t k = 0; from[k] && k < sizeof line - 1; k++)
        line[k] = (char)(is_blank(from[k]) ? ' ' : from[k]);
    strncpy(to, trim(line), PROFILE_NAME_BYTES - 1);
    to[PROFILE_NAME_BYTES - 1] = '\0';
}

const struct profile_device *profile_find_device(const struct profile *profile, const char *name)
{
    char kept[PROFILE_NAME_BYTES];
    profile_copy_name(kept, name);
    for (size_t k = 0; k < profile->device_count; k++)
        if (strcmp(profile->devices[k].name, kept) == 0)
            return &profile->devices[k];
    return NULL;
}

const struct profile_device *profile_device_for(const struct profile *profile, const char *name,
                                                bool is_gpu)
{
    const struct profile_device *section = profile_find_device(profile, name);
    for (size_t k = 0; !section && k < profile->device_count; k++)
        if (!*profile->devices[k].name && profile->devices[k].is_gpu == is_gpu)
            section = &profile->devices[k];
    return section;
}

/* Appends the digits at *text to `value`, and returns how many there were. */
static int take_digits(const char **text, double *value)
{
    int count = 0;
    for (; is_digit(**text); ++*text, count++)
        *value = *value * 10 + (**text - '0');
    return count;
}

/* strtod follows the program's locale, so it cannot be used. */
static bool read_number(struct reader *reader, const char *key, const char *text, double *value)
{
    const char *at = text + (*text == '+' || *text == '-');
    double digits = 0;
    bool leading_zero = *at == '0';
    int whole = take_digits(&at, &digits);
    bool comma = *at == ',';
    int decimals = 0;
    if (comma || *at == '.') {
        at++;
        decimals = take_digits(&at, &digits);
    }
    if (comma && !*at && decimals == 3 && whole >= 1 && whole <= 3 && !leading_zero)
        return fail(reader, "%s = %s is ambiguous; use a decimal point, or no separator", key,
                    text);

    double exponent = 0;
    bool valid = whole + decimals > 0;
    if (*at == 'e' || *at == 'E') {
        bool negative = *++at == '-';
        at += negative || *at == '+';
        valid = valid && take_digits(&at, &exponent) > 0 && exponent < 100;
        exponent = negative ? -exponent : exponent;
    }
    if (!valid || *at)
        return fail(reader, "%s needs a plain number such as 12.5, not \"%.40s\"", key, text);

    double scale = 1;
    int power = (int)exponent - decimals;
    for (int k = power < 0 ? -power : power; k > 0; k--)
        scale *= 10;
    *value = power < 0 ? digits / scale : digits * scale;
    if (*text == '-' || !(*value >= PROFILE_LEAST_VALUE && *value <= PROFILE_GREATEST_VALUE))
        return fail(reader, "%s = %.40s is not between 0.000001 and 1000000000", key, text);
    return true;
}

static bool read_version(struct reader *reader, const char *text)
{
    double version = 0;
    if (!read_number(reader, "version", text, &version))
        return false;
    if (version != 1 && version != PROFILE_VERSION)
        return fail(reader, "version %.20s is not one that this release reads (1 to %d)", text,
                    PROFILE_VERSION);
    reader->has_version = true;
    return true;
}

static bool read_figure(struct reader *reader, const char *name, const char *text)
{
    for (unsigned k = 0; reader->keys[k].name; k++) {
        const struct profile_key *key = &reader->keys[k];
        double value = 0;
        if (strcmp(name, key->name) != 0)
            continue;
        if (reader->keys_seen >> k & 1)
            return fail(reader, "%s is given twice in this section", name);
        reader->keys_seen |= UINT64_C(1) << k;
        if (!read_number(reader, name, text, &value))
            return false;
        value *= key->unit;
        memcpy(reader->fields + key->offset_bytes, &value, sizeof value);
        return true;
    }
    return fail(reader, "\"%.40s\" is not a key of %s", name,
                reader->driver ? "a device" : "the host");
}

/* Where `word` stands among `count` names; `count` if it is not one. */
static int index_of(const char *word, const char *const *names, int count)
{
    int index = 0;
    while (index < count && strcmp(word, names[index]) != 0)
        index++;
    return index;
}

/* TRAIT < NUMBER, or TRAIT >= NUMBER. */
static bool read_test(struct reader *reader, char *text, struct classifier_test *test)
{
    char *sign = text + strcspn(text, "<>");
    test->is_below = *sign == '<';
    if (!test->is_below && strncmp(sign, ">=", 2) != 0)
        return fail(reader, "expected a test such as ops < 5000 or ops >= 5000, not \"%.40s\"",
                    text);
    *sign = '\0';
    const char *trait = trim(text);
    test->trait = (enum cost_trait)index_of(trait, classifier_trait_names, TRAITS);
    if (test->trait == TRAITS)
        return fail(reader, "\"%.40s\" is not something that a classifier can test", trait);
    return read_number(reader, trait, trim(sign + (test->is_below ? 1 : 2)), &test->limit);
}

static bool read_rule(struct reader *reader, const char *key, char *value)
{
    static const char joint[] = " and ";
    struct profile_classifier *classifier = &reader->profile->classifier;
    if (strcmp(key, "in_use") == 0) {
        classifier->in_use = strcmp(value, "yes") == 0;
        return classifier->in_use || strcmp(value, "no") == 0 ||
               fail(reader, "in_use needs yes or no, not \"%.40s\"", value);
    }
    struct classifier_rule rule = {.side =
                                       (enum cost_side)index_of(key, classifier_side_names, SIDES)};
    if (rule.side == SIDES)
        return fail(reader, "\"%.40s\" is not a key of the classifier", key);
    for (char *next = strcmp(value, "always") != 0 ? value : NULL; (value = next);) {
        if (rule.test_count == CLASSIFIER_MAX_TESTS)
            return fail(reader, "a rule has more than %d tests", CLASSIFIER_MAX_TESTS);
        next = strstr(value, joint);
        if (next) {
            *next = '\0';
            next += strlen(joint);
        }
        if (!read_test(reader, value, &rule.tests[rule.test_count++]))
            return false;
    }
    if (classifier->table.rule_count == CLASSIFIER_MAX_RULES)
        return fail(reader, "there are more than %d rules", CLASSIFIER_MAX_RULES);
    classifier->table.rules[classifier->table.rule_count++] = rule;
    return true;
}

static bool read_setting(struct reader *reader, char *line)
{
    char *equals = strchr(line, '=');
    if (!equals)
        return fail(reader, "expected key = value, not \"%.40s\"", line);
    *equals = '\0';
    const char *key = lower(trim(line));
    char *value = trim(equals + 1);

    if (!reader->name) {
        if (strcmp(key, "version") != 0)
            return fail(reader, "\"%.40s\" comes before any [host], [gpu] or [cpu]", key);
        return read_version(reader, unquote(without_comment(value)));
    }
    if (strcmp(key, "name") == 0)
        profile_copy_name(reader->name, unquote(value));
    else if (reader->in_classifier)
        return read_rule(reader, key, lower(unquote(without_comment(value))));
    else if (strcmp(key, "driver") == 0 && reader->driver)
        profile_copy_name(reader->driver, unquote(value));
    else
        return read_figure(reader, key, unquote(without_comment(value)));
    return true;
}

static bool open_host(struct reader *reader)
{
    if (reader->has_host)
        return fail(reader, "[host] is given twice");
    reader->has_host = true;
    reader->keys = profile_host_keys;
    reader->fields = (char *)&reader->profile->host;
    reader->name = reader->profile->host.name;
    reader->driver = NULL;
    return true;
}

static bool open_device(struct reader *reader, bool is_gpu)
{
    struct profile *profile = reader->profile;
    if (profile->device_count == PROFILE_MAX_DEVICES)
        return fail(reader, "there are more than %d devices", PROFILE_MAX_DEVICES);
    struct profile_device *device = &profile->devices[profile->device_count++];
    *device = is_gpu ? profile_default_gpu(0, 0) : profile_default_cpu(&profile->host, 1);
    reader->keys = profile_device_keys;
    reader->fields = (char *)device;
    reader->name = device->name;
    reader->driver = device->driver;
    return true;
}

static bool open_classifier(struct reader *reader)
{
    if (reader->has_classifier)
        return fail(reader, "[classifier] is given twice");
    reader->has_classifier = true;
    reader->name = reader->profile->classifier.device;
    return true;
}

static bool read_heading(struct reader *reader, const char *heading)
{
    if (!reader->has_version)
        return fail(reader, "version = %d must come before the first section", PROFILE_VERSION);
    reader->keys_seen = 0;
    reader->in_classifier = strcmp(heading, "[classifier]") == 0;
    if (reader->in_classifier)
        return open_classifier(reader);
    if (strcmp(heading, "[host]") == 0)
        return open_host(reader);
    if (strcmp(heading, "[gpu]") == 0 || strcmp(heading, "[cpu]") == 0)
        return open_device(reader, heading[1] == 'g');
    reader->has_end = strcmp(heading, "[end]") == 0;
    return reader->has_end ||
           fail(reader, "expected [host], [gpu], [cpu], [classifier] or [end], not \"%.40s\"",
                heading);
}

static bool read_line(struct reader *reader, const char *start, size_t length)
{
    char buffer[MAX_LINE_BYTES];
    size_t kept = length < sizeof buffer ? length : sizeof buffer - 1;
    memcpy(buffer, start, kept);
    buffer[kept] = '\0';
    /* Word processors and web pages turn spaces into no-break ones. */
    for (char *space = buffer; (space = strstr(space, "\xc2\xa0"));) {
        memmove(space, space + 1, strlen(space));
        *space = ' ';
    }

    char *line = trim(buffer);
    if (*line == '#' || *line == ';')
        return true;
    if (kept < length)
        return fail(reader, "the line is longer than %d bytes", MAX_LINE_BYTES - 1);
    if (!*line)
        return true;
    if (reader->has_end)
        return fail(reader, "there is text after [end]");
    if (*line == '[')
        return read_heading(reader, lower(without_comment(line)));
    return read_setting(reader, line);
}

bool profile_parse(const char *text, size_t size_bytes, struct profile *profile,
                   struct profile_error *error)
{
    struct reader reader = {.profile = profile, .error = error};
    const char *end = text + size_bytes;
    profile->host = profile_default_host();
    profile->device_count = 0;
    profile->classifier = (struct profile_classifier){0};
    *error = (struct profile_error){0};

    if (memchr(text, '\0', size_bytes))
        return fail(&reader, "the file is binary or UTF-16; save it as UTF-8");
    if (size_bytes >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    if (text == end)
        return fail(&reader, "the file is empty");
    while (text < end) {
        const char *stop = text;
        while (stop < end && *stop != '\n' && *stop != '\r')
            stop++;
        error->line++;
        if (!read_line(&reader, text, (size_t)(stop - text)))
            return stop == end && reader.has_version && !reader.has_end
                       ? fail(&reader, "the file is cut short in the middle of this line")
                       : false;
        text = stop + (stop < end) + (end - stop >= 2 && stop[0] == '\r' && stop[1] == '\n');
    }
    return reader.has_end || fail(&reader, "the file is cut short: its last line must be [end]");
}
