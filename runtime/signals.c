#include "runtime/signals.h"

#include <pthread.h>
#include <stddef.h>

static sigset_t asynchronous(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t set;
    sigfillset(&set);
    for (size_t k = 0; k < sizeof faults / sizeof *faults; k++)
        sigdelset(&set, faults[k]);
    return set;
}

void signals_block_all(sigset_t *saved)
{
    sigset_t set = asynchronous();
    pthread_sigmask(SIG_BLOCK, &set, saved);
}

void signals_block_handled(sigset_t *saved)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGALRM};
    sigset_t set = asynchronous();
    for (size_t k = 0; k < sizeof endings / sizeof *endings; k++)
        if (!signals_is_handled(endings[k]))
            sigdelset(&set, endings[k]);
    pthread_sigmask(SIG_BLOCK, &set, saved);
}

void signals_restore(const sigset_t *saved)
{
    pthread_sigmask(SIG_SETMASK, saved, NULL);
}

bool signals_is_handled(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
           action.sa_handler != SIG_IGN;
}
