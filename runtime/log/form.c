#include "runtime/log/form.h"

const char form_contraction_note[] =
    "this build lets GCC and the kernels fuse multiply and add; -ffp-contract=off restores bit "
    "identity";

/* The length of the well-formed UTF-8 sequence at `at`, or 0. */
static size_t utf8_bytes(const unsigned char *at)
{
    if (at[0] < 0x80)
        return 1;
    if (at[0] < 0xc2 || at[0] > 0xf4)
        return 0;
    size_t count = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    for (size_t k = 1; k < count; k++)
        if ((at[k] & 0xc0) != 0x80)
            return 0;
    bool overlong = (at[0] == 0xe0 && at[1] < 0xa0) || (at[0] == 0xf0 && at[1] < 0x90);
    bool no_character = (at[0] == 0xed && at[1] > 0x9f) || (at[0] == 0xf4 && at[1] > 0x8f);
    return overlong || no_character ? 0 : count;
}

void form_text(FILE *out, const char *text, bool in_json)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t count = utf8_bytes(at);
        if (count == 0)
            fputs("\\ufffd", out);
        else if (in_json && *at == '\n')
            fputs("\\n", out);
        else if (*at < 0x20 || *at == 0x7f)
            fprintf(out, "\\u%04x", *at);
        else if (at[0] == 0xc2 && at[1] < 0xa0)
            fprintf(out, "\\u%04x", at[1]);
        else if (in_json && (*at == '"' || *at == '\\'))
            fprintf(out, "\\%c", *at);
        else
            fwrite(at, 1, count, out);
        at += count ? count : 1;
    }
}

uint64_t form_nanoseconds(double seconds)
{
    if (!(seconds > 0))
        return 0;
    return seconds < 1e9 ? (uint64_t)(seconds * 1e9 + 0.5) : UINT64_C(1000000000000000000);
}

double form_device_s(const struct policy_times *times)
{
    return times->init_s + times->copy_s + times->compute_s;
}
