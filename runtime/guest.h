/* The runtime is a guest: between guest_enter and guest_leave it may use errno and floating
 * point freely, in the default mode, and the program sees neither change. */
#ifndef GPULOOP_RUNTIME_GUEST_H
#define GPULOOP_RUNTIME_GUEST_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* The program's state. */
struct guest {
    int error;
    uint64_t fp_control, fp_status;
};

/* These run around every twin, and <fenv.h> would cost more than a small nest does. */
#if defined(__x86_64__)

enum { FP_DEFAULT = 0x1f80, FP_FLUSH_BITS = 0x8040, FP_FLAG_BITS = 0x3f };

static inline void fp_get(struct guest *state)
{
    uint32_t csr;
    __asm__ volatile("stmxcsr %0" : "=m"(csr) : : "memory");
    state->fp_control = csr & ~(uint32_t)FP_FLAG_BITS;
    state->fp_status = csr & FP_FLAG_BITS;
}

static inline void fp_set(uint64_t control, uint64_t status)
{
    uint32_t csr = (uint32_t)(control | status);
    __asm__ volatile("ldmxcsr %0" : : "m"(csr) : "memory");
}

#elif defined(__aarch64__)

enum { FP_DEFAULT = 0, FP_FLUSH_BITS = 1 << 24 };

static inline void fp_get(struct guest *state)
{
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr"
                     : "=r"(state->fp_control), "=r"(state->fp_status)
                     :
                     : "memory");
}

static inline void fp_set(uint64_t control, uint64_t status)
{
    __asm__ volatile("msr fpcr, %0; msr fpsr, %1" : : "r"(control), "r"(status) : "memory");
}

#else
#error "the gpuloop runtime supports x86-64 and AArch64"
#endif

static inline void guest_enter(struct guest *program)
{
    program->error = errno;
    fp_get(program);
    if (program->fp_control != FP_DEFAULT)
        fp_set(FP_DEFAULT, program->fp_status);
}

static inline void guest_leave(const struct guest *program)
{
    struct guest now;
    fp_get(&now);
    if (now.fp_control != program->fp_control || now.fp_status != program->fp_status)
        fp_set(program->fp_control, program->fp_status);
    errno = program->error;
}

/* Whether the program rounds to nearest, traps nothing and, unless `may_flush`, keeps denormals. */
static inline bool guest_fp_is_default(const struct guest *program, bool may_flush)
{
    return (program->fp_control & ~(uint64_t)(may_flush ? FP_FLUSH_BITS : 0)) == FP_DEFAULT;
}

static inline double larger_s(double a_s, double b_s)
{
    return a_s > b_s ? a_s : b_s;
}

/* This one is for any floating-point state. */
static inline int64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline double clock_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
