/* A child that was cloned without an exit signal is hidden from wait and SIGCHLD, but exec undoes
 * that. So such a child, the go-between, starts the helper and exits, leaving it to init:
 *
 *     program --clone, no signal--> go-between --vfork, exec--> helper
 *
 * A program that is init, or a subreaper, would get the orphan back. There the go-between stays as
 * the helper's parent.
 *
 * Both children borrow the program's memory, so a large program costs no page tables. They run
 * with every signal blocked, and make only raw system calls. */
#include "runtime/device/spawn.h"

#include "runtime/device/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* glibc's other name for clone. Sanitizers wrap the usual one, and take it for a fork. */
int bare_clone(int (*function)(void *), void *stack, int flags, void *argument,
               ...) __asm__("__clone");

#define BORROWS_MEMORY __attribute__((no_sanitize("address", "thread", "undefined")))

enum { STACK_BYTES = 64 << 10, MAX_DESCRIPTORS_SWEPT = 1 << 20 };

struct plan {
    alignas(64) unsigned char go_between_stack[STACK_BYTES];
    unsigned char helper_stack[STACK_BYTES];
    const char *path;
    char **environment;
    int shared_file;
    long descriptor_limit;
    bool stays;

    pid_t helper_pid;
    int error;
    int busy; /* a futex, which the go-between clears, or the kernel when that dies */
};

BORROWS_MEMORY static void close_from(long first, long limit)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
#endif
    for (long file = first; file < limit; file++)
        syscall(SYS_close, file);
}

BORROWS_MEMORY static bool arrange_descriptors(const struct plan *plan)
{
    if (plan->shared_file != PROTOCOL_FD &&
        syscall(SYS_dup3, plan->shared_file, PROTOCOL_FD, 0) < 0)
        return false;
    syscall(SYS_fcntl, PROTOCOL_FD, F_SETFD, 0);
    close_from(PROTOCOL_FD + 1, plan->descriptor_limit);
    for (int file = 0; file < PROTOCOL_FD; file++) {
        syscall(SYS_close, file);
        syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
    }
    return true;
}

BORROWS_MEMORY static int become_helper(void *argument)
{
    struct plan *plan = argument;
    const char *arguments[] = {plan->path, NULL};
    syscall(SYS_execve, plan->path, arguments, plan->environment);
    plan->error = errno;
    return 1;
}

BORROWS_MEMORY static int go_between(void *argument)
{
    struct plan *plan = argument;
    /* All zeros is SIG_DFL in the kernel's layout. If SIGCHLD were ignored, wait4 would fail and
     * set the errno of a thread that has long since gone back to the program. */
    static const uint64_t default_action[8];
    syscall(SYS_rt_sigaction, SIGCHLD, default_action, NULL, _NSIG / 8);
    syscall(SYS_setsid);

    pid_t helper = -1;
    if (arrange_descriptors(plan))
        helper = bare_clone(become_helper, plan->helper_stack + STACK_BYTES,
                            CLONE_VM | CLONE_VFORK | SIGCHLD, plan);
    if (helper < 0)
        plan->error = errno;
    plan->helper_pid = helper;
    if (helper > 0 && (plan->stays || plan->error)) {
        syscall(SYS_close, PROTOCOL_FD);
        if (!plan->error) {
            __atomic_store_n(&plan->busy, 0, __ATOMIC_SEQ_CST);
            syscall(SYS_futex, &plan->busy, FUTEX_WAKE, 1, NULL, NULL, 0);
        }
        syscall(SYS_wait4, helper, NULL, 0, NULL);
    }
    return (int)syscall(SYS_exit, 0);
}

static bool adopts_orphans(void)
{
    int subreaper = 0;
    return getpid() == 1 || (prctl(PR_GET_CHILD_SUBREAPER, &subreaper) == 0 && subreaper);
}

static long descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_max > MAX_DESCRIPTORS_SWEPT)
        return MAX_DESCRIPTORS_SWEPT;
    return (long)limit.rlim_max;
}

int spawn_helper(const char *path, int shared_file, pid_t *pid)
{
    static char *no_environment[] = {NULL};
    struct plan *plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (plan == MAP_FAILED)
        return errno;
    plan->path = path;
    /* The environment names the drivers to load, so a setuid program must not pass it on. */
    plan->environment = getauxval(AT_SECURE) || !environ ? no_environment : environ;
    plan->shared_file = shared_file;
    plan->descriptor_limit = descriptor_limit();
    plan->stays = adopts_orphans();
    plan->busy = 1;

    sigset_t all;
    sigset_t saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    pid_t child = bare_clone(go_between, plan->go_between_stack + STACK_BYTES,
                             CLONE_VM | (plan->stays ? CLONE_CHILD_CLEARTID : CLONE_VFORK), plan,
                             NULL, NULL, &plan->busy);
    int error = child < 0 ? errno : 0;
    while (child > 0 && plan->stays && __atomic_load_n(&plan->busy, __ATOMIC_SEQ_CST))
        syscall(SYS_futex, &plan->busy, FUTEX_WAIT, 1, NULL, NULL, 0);
    if (!error)
        error = plan->error || plan->helper_pid > 0 ? plan->error : ECHILD;
    *pid = plan->helper_pid;

    /* A go-between that stays is still on its stack. */
    if (error || !plan->stays) {
        if (child > 0)
            waitpid(child, NULL, __WCLONE);
        munmap(plan, sizeof *plan);
    }
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return error;
}
