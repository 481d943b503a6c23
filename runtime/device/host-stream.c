/* Copying without filling the cache. memcpy does this only for sizes far above a piece's. */
#include "runtime/device/device.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>

enum { LINE_BYTES = 64, PAGE_BYTES = 4096, STREAMS = 4, BLOCK_BYTES = STREAMS * PAGE_BYTES };

static void stream_line(unsigned char *to, const unsigned char *from)
{
    __m128i a = _mm_loadu_si128((const __m128i *)from);
    __m128i b = _mm_loadu_si128((const __m128i *)from + 1);
    __m128i c = _mm_loadu_si128((const __m128i *)from + 2);
    __m128i d = _mm_loadu_si128((const __m128i *)from + 3);
    _mm_stream_si128((__m128i *)to, a);
    _mm_stream_si128((__m128i *)to + 1, b);
    _mm_stream_si128((__m128i *)to + 2, c);
    _mm_stream_si128((__m128i *)to + 3, d);
}

void device_host_stream(void *to, const void *from, size_t size_bytes)
{
    unsigned char *target = to;
    const unsigned char *source = from;
    size_t done_bytes = 0;
    if (size_bytes >= BLOCK_BYTES) {
        done_bytes = -(uintptr_t)to % LINE_BYTES;
        memcpy(target, source, done_bytes);
        /* The processor prefetches within a page, so several pages at once keep more in flight. */
        for (; size_bytes - done_bytes >= BLOCK_BYTES; done_bytes += BLOCK_BYTES)
            for (size_t line = done_bytes; line < done_bytes + PAGE_BYTES; line += LINE_BYTES)
                for (size_t at = line; at < line + BLOCK_BYTES; at += PAGE_BYTES)
                    stream_line(target + at, source + at);
        for (; size_bytes - done_bytes >= LINE_BYTES; done_bytes += LINE_BYTES)
            stream_line(target + done_bytes, source + done_bytes);
        _mm_sfence();
    }
    memcpy(target + done_bytes, source + done_bytes, size_bytes - done_bytes);
}

#else

void device_host_stream(void *to, const void *from, size_t size_bytes)
{
    memcpy(to, from, size_bytes);
}

#endif
