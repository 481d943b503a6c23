/* Brackets library calls that could change errno or act on a pending thread cancellation. */
#ifndef GPULOOP_DEVICE_GUEST_H
#define GPULOOP_DEVICE_GUEST_H

#include <errno.h>
#include <pthread.h>

struct guest {
    int saved_errno, cancel_state;
};

static inline struct guest guest_enter(void)
{
    struct guest guest = {.saved_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guest.cancel_state);
    return guest;
}

static inline void guest_leave(struct guest guest)
{
    pthread_setcancelstate(guest.cancel_state, NULL);
    errno = guest.saved_errno;
}

#endif
