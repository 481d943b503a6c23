/* The remarks on cfun's loops, which -fopt-info prints. */
#ifndef GPULOOP_GCC_REMARKS_H
#define GPULOOP_GCC_REMARKS_H

#include "plugin/gcc/unit.h"

class remarks
{
  public:
    /* A loop has at most one of each kind; these two replace an earlier one. */
    void add_refusal(const class loop *l, const std::string &obstacle);
    void add_verdicts(const unit &owner, const region &plan);
    /* For `l` and the loops in it that have no refusal yet. */
    void refuse_all(const class loop *l, const std::string &obstacle);

    void print() const;
    /* Fails the build for each loop under `#pragma gpuloop require` that is not offloadable. */
    void check_required() const;

  private:
    struct remark {
        location_t location;
        bool offloaded;
        std::string text;
    };

    std::map<std::pair<int, bool>, remark> all; /* by loop number and `offloaded` */
};

#endif
