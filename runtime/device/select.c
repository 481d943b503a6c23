/* Which device to use, and whether there seems to be a GPU at all. */
#include "runtime/device/device.h"
#include "runtime/device/shelter.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

bool device_gpu_likely(void)
{
    /* NVIDIA, AMD, any GPU under WSL, Arm Mali, Qualcomm, and any with a DRM render node. */
    static const char *const nodes[] = {
        "/dev/nvidiactl",      "/dev/kfd",      "/dev/dxg",
        "/dev/mali0",          "/dev/kgsl-3d0", "/dev/dri/renderD128",
        "/dev/dri/renderD129",
    };
    enum { UNKNOWN, ABSENT, PRESENT };
    static atomic_int answer;
    if (answer == UNKNOWN) {
        struct shelter shelter = shelter_enter();
        bool found = false;
        for (size_t i = 0; !found && i < sizeof nodes / sizeof *nodes; i++)
            found = access(nodes[i], F_OK) == 0;
        answer = found ? PRESENT : ABSENT;
        shelter_leave(shelter);
    }
    return answer == PRESENT;
}

/* Not tolower, which follows the program's locale. */
static int ascii_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool starts_with(const char *text, const char *start)
{
    for (; *start; text++, start++)
        if (ascii_lower(*text) != ascii_lower(*start))
            return false;
    return true;
}

static bool is_word(const char *text, const char *word)
{
    return strlen(text) == strlen(word) && starts_with(text, word);
}

static bool contains(const char *text, const char *part)
{
    for (; *text; text++)
        if (starts_with(text, part))
            return true;
    return false;
}

static bool matches(const struct device_info *info, const char *selection)
{
    if (is_word(selection, "gpu"))
        return info->type == DEVICE_TYPE_GPU;
    if (is_word(selection, "cpu"))
        return info->type == DEVICE_TYPE_CPU;
    return contains(info->name, selection) || contains(info->platform, selection);
}

bool device_selection_is_open(const char *selection)
{
    return !selection || !*selection || is_word(selection, "gpu") || is_word(selection, "cpu");
}

int device_select(const struct device_info *list, uint32_t count, const char *selection)
{
    if (!selection || !*selection)
        return count > 0 ? 0 : -1;

    /* Longer numbers are parts of names, as in "4090". */
    size_t digits = strspn(selection, "0123456789");
    if (selection[digits] == '\0' && digits <= 2) {
        int index = 0;
        for (size_t i = 0; i < digits; i++)
            index = index * 10 + (selection[i] - '0');
        return (uint32_t)index < count ? index : -1;
    }
    /* A whole name wins over a longer one that contains it. */
    for (uint32_t i = 0; i < count; i++)
        if (is_word(list[i].name, selection))
            return (int)i;
    for (uint32_t i = 0; i < count; i++)
        if (matches(&list[i], selection))
            return (int)i;
    return -1;
}
