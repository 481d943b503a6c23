/* Builds programs on threads of their own, through the binary cache. */
#ifndef GPULOOP_HELPER_BUILDER_H
#define GPULOOP_HELPER_BUILDER_H

#include "runtime/device/helper/session.h"

#include <semaphore.h>

struct builder {
    const struct session *session;
    sem_t turns;
    char *text; /* of the next program, so far */
    size_t text_bytes;
    bool text_lost;                    /* for lack of memory */
    cl_program programs[MAX_PROGRAMS]; /* each is set before its status says BUILT */
};

void builder_init(struct builder *builder, const struct session *session);
void builder_add_text(struct builder *builder, const unsigned char *bytes, size_t size_bytes);

/* Builds the text added so far. The outcome appears in the program's shared status. */
void builder_start(struct builder *builder, device_program program);

/* Null unless it is BUILT. */
cl_program builder_program(const struct builder *builder, device_program program);

#endif
