/* The open device, and the sticky error. */
#ifndef GPULOOP_HELPER_SESSION_H
#define GPULOOP_HELPER_SESSION_H

#include "runtime/device/helper/opencl.h"
#include "runtime/device/protocol.h"

/* Commands in order use the first; transfers after a fence use the others. */
enum queue_role { QUEUE_MAIN, QUEUE_UPLOAD, QUEUE_DOWNLOAD, QUEUE_ROLES };

/* Constant once open, so any thread may read it. */
struct session {
    struct shared *shared;
    const struct device_info *info;
    struct opencl cl;
    cl_platform_id platform;
    cl_device_id device;
    size_t max_group_extent[3];
    cl_context context;
    cl_command_queue queues[QUEUE_ROLES];
};

/* Lists the devices in `shared` and opens the selected one; or writes the hint and is false. */
bool session_open(struct session *session, struct shared *shared);

/* True for CL_SUCCESS. Any other status becomes the sticky error, unless there is one. These two
 * are for the main thread. */
bool session_check(const struct session *session, cl_int status, const char *action);
bool session_failed(const struct session *session);

#endif
