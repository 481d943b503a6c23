#include "runtime/device/helper/memory.h"

void memory_declare(struct memory *memory, device_buffer buffer, uint64_t size_bytes)
{
    memory->buffers[buffer].size_bytes = size_bytes;
}

cl_mem memory_object(struct memory *memory, device_buffer buffer)
{
    const struct session *session = memory->session;
    if (!memory->buffers[buffer].object) {
        cl_int status = CL_SUCCESS;
        memory->buffers[buffer].object = session->cl.CreateBuffer(
            session->context, CL_MEM_READ_WRITE, memory->buffers[buffer].size_bytes, NULL, &status);
        session_check(session, status, "create a buffer");
    }
    return memory->buffers[buffer].object;
}

void memory_release(struct memory *memory, device_buffer buffer)
{
    if (!memory->buffers[buffer].object)
        return;
    memory->session->cl.ReleaseMemObject(memory->buffers[buffer].object);
    memory->buffers[buffer].object = NULL;
    memory->releases++;
}

void memory_release_all(struct memory *memory)
{
    for (device_buffer buffer = 1; buffer < MAX_BUFFERS; buffer++)
        memory_release(memory, buffer);
}
