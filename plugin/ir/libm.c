#include "plugin/ir/libm.h"

#include <string.h>

static const struct math_function functions[] = {
    {"sqrt", "sqrt($0)", true, MATH_NEGATIVE_ARGUMENT, GPULOOP_OP_SQRT},
    {"fabs", "fabs($0)", true, MATH_HARMLESS, GPULOOP_OP_DOUBLE},
    {"floor", "floor($0)", true, MATH_HARMLESS, GPULOOP_OP_DOUBLE},
    {"ceil", "ceil($0)", true, MATH_HARMLESS, GPULOOP_OP_DOUBLE},
    {"trunc", "trunc($0)", true, MATH_HARMLESS, GPULOOP_OP_DOUBLE},
    {"round", "round($0)", true, MATH_HARMLESS, GPULOOP_OP_DOUBLE},
    {"rint", "rint($0)", true, MATH_HARMLESS, GPULOOP_OP_DOUBLE},
    {"nearbyint", "rint($0)", true, MATH_HARMLESS, GPULOOP_OP_DOUBLE},
    {"copysign", "copysign($0, $1)", true, MATH_HARMLESS, GPULOOP_OP_DOUBLE},
    {"fmin", "fmin($0, $1)", true, MATH_OPPOSITE_ZEROS, GPULOOP_OP_DOUBLE},
    {"fmax", "fmax($0, $1)", true, MATH_OPPOSITE_ZEROS, GPULOOP_OP_DOUBLE},
    {"fma", "fma($0, $1, $2)", true, MATH_HARMLESS, GPULOOP_OP_DOUBLE},
    {"fdim", "fdim($0, $1)", true, MATH_NOT_FINITE, GPULOOP_OP_DOUBLE},
    {"fmod", "fmod($0, $1)", true, MATH_NOT_FINITE, GPULOOP_OP_POW},
    {"ldexp", "ldexp($0, $1)", true, MATH_NOT_NORMAL, GPULOOP_OP_DIVIDE},
    {"scalbn", "ldexp($0, $1)", true, MATH_NOT_NORMAL, GPULOOP_OP_DIVIDE},
    {"lround", "round($0)", true, MATH_HUGE_ARGUMENT, GPULOOP_OP_DOUBLE},
    {"llround", "round($0)", true, MATH_HUGE_ARGUMENT, GPULOOP_OP_DOUBLE},
    {"lrint", "rint($0)", true, MATH_HUGE_ARGUMENT, GPULOOP_OP_DOUBLE},
    {"llrint", "rint($0)", true, MATH_HUGE_ARGUMENT, GPULOOP_OP_DOUBLE},
    /* GCC makes these of `(long)floor(x)` and the like. */
    {"ifloor", "floor($0)", true, MATH_HUGE_ARGUMENT, GPULOOP_OP_DOUBLE},
    {"lfloor", "floor($0)", true, MATH_HUGE_ARGUMENT, GPULOOP_OP_DOUBLE},
    {"llfloor", "floor($0)", true, MATH_HUGE_ARGUMENT, GPULOOP_OP_DOUBLE},
    {"iceil", "ceil($0)", true, MATH_HUGE_ARGUMENT, GPULOOP_OP_DOUBLE},
    {"lceil", "ceil($0)", true, MATH_HUGE_ARGUMENT, GPULOOP_OP_DOUBLE},
    {"llceil", "ceil($0)", true, MATH_HUGE_ARGUMENT, GPULOOP_OP_DOUBLE},
    {"iround", "round($0)", true, MATH_HUGE_ARGUMENT, GPULOOP_OP_DOUBLE},
    {"irint", "rint($0)", true, MATH_HUGE_ARGUMENT, GPULOOP_OP_DOUBLE},
    {"bswap16", "as_ushort(as_uchar2((ushort)$0).s10)", true, MATH_HARMLESS, GPULOOP_OP_INT},
    {"bswap32", "as_uint(as_uchar4((uint)$0).s3210)", true, MATH_HARMLESS, GPULOOP_OP_INT},
    {"bswap64", "as_ulong(as_uchar8((ulong)$0).s76543210)", true, MATH_HARMLESS, GPULOOP_OP_INT},
    {"signbit", "signbit($0)", true, MATH_HARMLESS, GPULOOP_OP_INT},
    {"popcount", "popcount($0)", true, MATH_HARMLESS, GPULOOP_OP_INT},
    {"parity", "(popcount($0) & 1)", true, MATH_HARMLESS, GPULOOP_OP_INT},
    {"clz", "clz($0)", true, MATH_ZERO_ARGUMENT, GPULOOP_OP_INT},
    {"ctz", "popcount(~$0 & ($0 - 1))", true, MATH_ZERO_ARGUMENT, GPULOOP_OP_INT},
    {"popcountl", "popcount($0)", true, MATH_HARMLESS, GPULOOP_OP_INT},
    {"parityl", "(popcount($0) & 1)", true, MATH_HARMLESS, GPULOOP_OP_INT},
    {"clzl", "clz($0)", true, MATH_ZERO_ARGUMENT, GPULOOP_OP_INT},
    {"ctzl", "popcount(~$0 & ($0 - 1))", true, MATH_ZERO_ARGUMENT, GPULOOP_OP_INT},
    {"popcountll", "popcount($0)", true, MATH_HARMLESS, GPULOOP_OP_INT},
    {"parityll", "(popcount($0) & 1)", true, MATH_HARMLESS, GPULOOP_OP_INT},
    {"clzll", "clz($0)", true, MATH_ZERO_ARGUMENT, GPULOOP_OP_INT},
    {"ctzll", "popcount(~$0 & ($0 - 1))", true, MATH_ZERO_ARGUMENT, GPULOOP_OP_INT},
    {"sin", "sin($0)", false, MATH_NOT_FINITE, GPULOOP_OP_TRIG},
    {"cos", "cos($0)", false, MATH_NOT_FINITE, GPULOOP_OP_TRIG},
    {"tan", "tan($0)", false, MATH_NOT_FINITE, GPULOOP_OP_TRIG},
    {"asin", "asin($0)", false, MATH_NOT_FINITE, GPULOOP_OP_TRIG},
    {"acos", "acos($0)", false, MATH_NOT_FINITE, GPULOOP_OP_TRIG},
    {"atan", "atan($0)", false, MATH_NOT_FINITE, GPULOOP_OP_TRIG},
    {"atan2", "atan2($0, $1)", false, MATH_NOT_NORMAL, GPULOOP_OP_TRIG},
    {"sinh", "sinh($0)", false, MATH_NOT_FINITE, GPULOOP_OP_EXP_LOG},
    {"cosh", "cosh($0)", false, MATH_NOT_FINITE, GPULOOP_OP_EXP_LOG},
    {"tanh", "tanh($0)", false, MATH_NOT_FINITE, GPULOOP_OP_EXP_LOG},
    {"asinh", "asinh($0)", false, MATH_NOT_FINITE, GPULOOP_OP_EXP_LOG},
    {"acosh", "acosh($0)", false, MATH_NOT_FINITE, GPULOOP_OP_EXP_LOG},
    {"atanh", "atanh($0)", false, MATH_NOT_FINITE, GPULOOP_OP_EXP_LOG},
    {"log", "log($0)", false, MATH_NOT_FINITE, GPULOOP_OP_EXP_LOG},
    {"log2", "log2($0)", false, MATH_NOT_FINITE, GPULOOP_OP_EXP_LOG},
    {"log10", "log10($0)", false, MATH_NOT_FINITE, GPULOOP_OP_EXP_LOG},
    {"log1p", "log1p($0)", false, MATH_NOT_FINITE, GPULOOP_OP_EXP_LOG},
    {"expm1", "expm1($0)", false, MATH_NOT_FINITE, GPULOOP_OP_EXP_LOG},
    {"erf", "erf($0)", false, MATH_NOT_FINITE, GPULOOP_OP_EXP_LOG},
    {"cbrt", "cbrt($0)", false, MATH_NOT_FINITE, GPULOOP_OP_EXP_LOG},
    {"exp", "exp($0)", false, MATH_NOT_NORMAL, GPULOOP_OP_EXP_LOG},
    {"exp2", "exp2($0)", false, MATH_NOT_NORMAL, GPULOOP_OP_EXP_LOG},
    {"exp10", "exp10($0)", false, MATH_NOT_NORMAL, GPULOOP_OP_EXP_LOG},
    {"erfc", "erfc($0)", false, MATH_NOT_NORMAL, GPULOOP_OP_EXP_LOG},
    {"hypot", "hypot($0, $1)", false, MATH_NOT_FINITE, GPULOOP_OP_EXP_LOG},
    {"pow", "pow($0, $1)", false, MATH_NOT_NORMAL, GPULOOP_OP_POW},
    {"tgamma", "tgamma($0)", false, MATH_NOT_NORMAL, GPULOOP_OP_POW},
};

const struct math_function *math_find(const char *name)
{
    static const char prefix[] = "__builtin_";
    if (strncmp(name, prefix, sizeof prefix - 1) == 0)
        name += sizeof prefix - 1;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        size_t length = strlen(functions[i].name);
        if (strncmp(name, functions[i].name, length) == 0 &&
            (!name[length] || strcmp(name + length, "f") == 0))
            return &functions[i];
    }
    return NULL;
}
