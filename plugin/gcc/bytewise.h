/* Whether the program reads or writes a character at a time. Once a process has threads, the C
 * library takes a lock for each such call, which makes it several times dearer. */
#ifndef GPULOOP_GCC_BYTEWISE_H
#define GPULOOP_GCC_BYTEWISE_H

#include "plugin/gcc/gcc.h"

bool has_bytewise_io(const std::vector<cgraph_node *> &functions);

#endif
