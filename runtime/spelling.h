/* Finds misspelt names of gpuloop's environment variables. */
#ifndef GPULOOP_RUNTIME_SPELLING_H
#define GPULOOP_RUNTIME_SPELLING_H

/* The variable that an entry "NAME=value" was probably meant for. Null if its name is right, or is
 * far from all of them, as a build script's own GPULOOP_HOME is. */
const char *spelling_meant(const char *entry);

#endif
