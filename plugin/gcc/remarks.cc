#include "plugin/gcc/remarks.h"

#include "plugin/gcc/control.h"
#include "plugin/gcc/lift.h"

void remarks::add_refusal(const class loop *l, const std::string &obstacle)
{
    all[{l->num, false}] = {loop_location(l), false, "host loop: " + obstacle};
}

void remarks::add_verdicts(const unit &owner, const region &plan)
{
    LIST_EACH (verdict, v, plan.verdicts) {
        const source_loop &source = owner.loops[v->loop];
        if (source.function == cfun->decl)
            all[{source.number, v->offloaded}] = {source.location, v->offloaded, v->remark};
    }
}

void remarks::refuse_all(const class loop *l, const std::string &obstacle)
{
    if (loop_outer(l) && !all.count({l->num, false}))
        add_refusal(l, obstacle);
    for (const class loop *inner = l->inner; inner; inner = inner->next)
        refuse_all(inner, obstacle);
}

void remarks::print() const
{
    std::vector<remark> sorted;
    sorted.reserve(all.size());
    for (const auto &entry : all)
        sorted.push_back(entry.second);
    std::stable_sort(sorted.begin(), sorted.end(), [](const remark &x, const remark &y) {
        return LOCATION_LINE(x.location) < LOCATION_LINE(y.location);
    });
    /* Early inlining may have copied a loop many times. */
    std::set<std::pair<location_t, std::string>> printed;
    for (const remark &r : sorted)
        if (dump_enabled_p() && printed.emplace(r.location, r.text).second)
            dump_printf_loc(r.offloaded ? MSG_OPTIMIZED_LOCATIONS : MSG_MISSED_OPTIMIZATION,
                            dump_user_location_t::from_location_t(r.location), "gpuloop: %s\n",
                            r.text.c_str());
}

void remarks::check_required() const
{
    static std::set<location_t> reported;
    for (const auto &entry : all) {
        const remark &r = entry.second;
        if (!all.count({entry.first.first, true}) && (controls_at(r.location) & CONTROL_REQUIRE) &&
            reported.insert(r.location).second)
            error_at(r.location, "gpuloop: this loop is required on the device, but is a %s",
                     r.text.c_str());
    }
}
