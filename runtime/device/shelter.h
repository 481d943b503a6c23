/* Brackets library calls that could change errno or act on a pending thread cancellation. */
#ifndef GPULOOP_DEVICE_SHELTER_H
#define GPULOOP_DEVICE_SHELTER_H

#include <errno.h>
#include <pthread.h>

struct shelter {
    int saved_errno, cancel_state;
};

static inline struct shelter shelter_enter(void)
{
    struct shelter shelter = {.saved_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shelter.cancel_state);
    return shelter;
}

static inline void shelter_leave(struct shelter shelter)
{
    pthread_setcancelstate(shelter.cancel_state, NULL);
    errno = shelter.saved_errno;
}

#endif
