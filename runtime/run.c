#include "runtime/run.h"

#include "runtime/settings.h"
#include "runtime/unit.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Regions hold small and serial nests as a matter of course, so those explain little. */
static bool is_routine(const char *reason)
{
    return strcmp(reason, "small") == 0 || strcmp(reason, "serial") == 0;
}

void run_explain(struct run *run, const char *reason)
{
    if (!settings.logging || reason == run->reason || run->setback || run->differed)
        return;
    if (!run->reason || !is_routine(reason) || strcmp(run->reason, "serial") == 0)
        run->reason = reason;
}

void run_setback(struct run *run, const char *reason)
{
    if (!run->setback && !run->differed)
        run->reason = reason;
    run->setback = true;
}

bool run_take_underflow(struct run *run, uint32_t fault)
{
    if (fault == GPULOOP_FAULT_UNDERFLOW)
        run->program.error = ERANGE;
    return fault == GPULOOP_FAULT_UNDERFLOW;
}

void run_detail(struct run *run, const char *format, ...)
{
    if (!settings.logging || run->detail[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(run->detail, sizeof run->detail, format, arguments);
    va_end(arguments);
}

bool run_page_readable(struct run *run, uintptr_t address)
{
    uintptr_t page = address / PAGE_BYTES;
    uintptr_t *known = &run->readable_pages[page % RUN_KNOWN_PAGES];
    if (*known == page + 1 || page == (uintptr_t)__builtin_frame_address(0) / PAGE_BYTES)
        return true;
    if (page == 0 || !device_host_readable(address, 1))
        return false;
    *known = page + 1;
    return true;
}

bool run_is_forced(const struct run *run)
{
    return settings.mode != MODE_AUTO || (run->region->flags & GPULOOP_REGION_FORCED);
}

static const char *final_reason(const struct run *run)
{
    if (!run->kept || run->differed)
        return run->reason ? run->reason : "small";
    if (settings.mode == MODE_VERIFY)
        return "verified";
    return run_is_forced(run) ? "forced" : "faster";
}

void run_tally(struct run *run, uint64_t threshold)
{
    struct tally_entry entry = {.region = run->region,
                                .on_device = run->kept,
                                .reason = final_reason(run),
                                .detail = run->detail,
                                .device = unit_name(),
                                .calls = !run->counted,
                                .work = run->work,
                                .iterations_known = true,
                                .totals = &run->totals,
                                .threshold = threshold};
    double now_s = clock_s();
    run->totals.measured_s += now_s;
    /* The original of a declined nest runs after the end, where it cannot be timed. */
    if (run_is_sole(run) && !run->totals.kernels && !run->totals.threads)
        run->totals.measured_s = 0;
    tally_add(run->site, &entry);
    run->counted = true;
    run->tallied_copy_s += run->totals.bus.copy_s;
    run->tallied_compute_s += run->totals.compute_s;
    run->totals = (struct totals){.measured_s = -now_s};
}
