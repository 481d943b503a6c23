/* GCC's headers, in the order that they need, and everything that differs between its versions. */
#ifndef GPULOOP_GCC_GCC_H
#define GPULOOP_GCC_GCC_H

#define INCLUDE_ALGORITHM
#define INCLUDE_MAP
#define INCLUDE_MEMORY
#define INCLUDE_SET
#define INCLUDE_STRING
#define INCLUDE_VECTOR
#pragma GCC visibility push(default)
// clang-format off
#include "gcc-plugin.h"

#include "tree.h"

#include "basic-block.h"
#include "gimple.h"
#include "ssa.h"

#include "alias.h"
#include "attribs.h"
#include "builtins.h"
#include "calls.h"
#include "cfganal.h"
#include "cfgloop.h"
#include "cgraph.h"
#include "context.h"
#include "cpplib.h"
#include "diagnostic.h"
#include "fold-const.h"
#include "gimple-iterator.h"

#include "gimple-fold.h"
#include "gimple-walk.h"
#include "gimplify.h"
#include "internal-fn.h"
#include "langhooks.h"
#include "stor-layout.h"
#include "target.h"
#include "tree-cfg.h"
#include "tree-cfgcleanup.h"
#include "tree-dfa.h"
#include "tree-eh.h"
#include "tree-inline.h"
#include "tree-into-ssa.h"
#include "tree-iterator.h"
#include "tree-pass.h"
#include "varasm.h"

#include "alloc-pool.h"
#include "symbol-summary.h"
#include "sreal.h"
#include "tree-vrp.h"
#if __has_include("ipa-cp.h")
#include "ipa-cp.h"
#endif
#include "ipa-prop.h"

#include "ipa-fnsummary.h"
#include "spellcheck.h"
// clang-format on
#pragma GCC visibility pop

/* `omp masked` without a filter, which is `omp master` by its newer name. */
inline bool is_plain_masked([[gnu::unused]] const gimple *directive)
{
#if BUILDING_GCC_VERSION >= 12000
    return gimple_code(directive) == GIMPLE_OMP_MASKED && !gimple_omp_masked_clauses(directive);
#else
    return false;
#endif
}

extern "C" {
#include "plugin/codegen/control.h"
#include "plugin/codegen/region.h"
#include "plugin/codegen/timer.h"
#include "plugin/ir/libm.h"
#include "plugin/ir/predicate.h"
}

#endif
