/* Large copies. A transfer is cut into chunks, each of which has a staging slot and is one copy on
 * the bus, and a chunk into pieces, each of which one thread moves between the slot and the host:
 *
 *     upload:    slot is free     -> threads fill its pieces    -> UPLOAD command frees it later
 *     download:  DOWNLOAD command -> the chunk arrives          -> threads drain its pieces
 *
 * Only the caller talks to the helper. It opens chunks to the threads, retires them in order, and
 * moves pieces itself in between. */
#include "runtime/device/channel.h"
#include "runtime/device/copy-threads.h"
#include "runtime/device/wait.h"
#include "runtime/integers.h"

#include <string.h>

enum {
    PIECE_BYTES = 128 << 10,
    MIN_CHUNK_BYTES = 512 << 10,
    /* With these three, uploads to an H200 moved 25 GB/s at 4 MiB and 35 GB/s from 16 MiB. */
    BYTES_PER_THREAD = 512 << 10,
    /* Anything smaller may well be in the cache, or be wanted there. */
    STREAMING_BYTES = 4 << 20
};
static const double thread_spin_s = 500e-6;

/* Moves one piece; false if the host's bytes are unreadable. */
typedef bool piece_mover(const struct transfer *transfer, uint64_t position_bytes,
                         unsigned char *staged, size_t size_bytes);

struct transfer {
    struct device *device;
    struct device_span span;
    device_fence_id after;
    piece_mover *move;
    const unsigned char *source;
    uintptr_t address;
    device_sink *sink;
    void *context;

    unsigned char (*slots)[SLOT_BYTES];
    uint64_t earlier_chunks; /* that this direction has had; chunks take the slots in turn */
    uint64_t chunk_bytes, chunks, pieces;
    uint64_t opened_chunks, retired_chunks;
    bool has_threads;

    alignas(64) _Atomic uint64_t next_piece;
    _Atomic uint64_t open_pieces;
    _Atomic uint64_t moved_bytes[SLOTS];
    _Atomic bool over, unreadable;
    struct doorbell opened;
};

static void plan(struct transfer *transfer)
{
    /* Small chunks overlap the host's copying with the bus sooner; large ones use the bus better.
     */
    uint64_t size_bytes = transfer->span.size_bytes;
    transfer->chunk_bytes = MIN_CHUNK_BYTES;
    while (transfer->chunk_bytes < SLOT_BYTES && transfer->chunk_bytes * SLOTS < size_bytes)
        transfer->chunk_bytes *= 2;
    transfer->chunks = divide_up(size_bytes, transfer->chunk_bytes);
    transfer->pieces = divide_up(size_bytes, PIECE_BYTES);
}

static struct device_span chunk_span(const struct transfer *transfer, uint64_t chunk)
{
    uint64_t position_bytes = chunk * transfer->chunk_bytes;
    return (struct device_span){
        transfer->span.buffer, transfer->span.offset_bytes + position_bytes,
        min_u64(transfer->chunk_bytes, transfer->span.size_bytes - position_bytes)};
}

/* ---- What any thread does. ---- */

/* False if no piece is open. */
static bool move_next_piece(struct transfer *transfer)
{
    uint64_t piece = transfer->next_piece;
    do {
        if (piece >= transfer->open_pieces)
            return false;
    } while (!atomic_compare_exchange_weak(&transfer->next_piece, &piece, piece + 1));

    uint64_t position_bytes = piece * PIECE_BYTES;
    uint64_t slot = (transfer->earlier_chunks + position_bytes / transfer->chunk_bytes) % SLOTS;
    unsigned char *staged = &transfer->slots[slot][position_bytes % transfer->chunk_bytes];
    size_t size_bytes = min_u64(PIECE_BYTES, transfer->span.size_bytes - position_bytes);
    if (transfer->move(transfer, position_bytes, staged, size_bytes))
        transfer->moved_bytes[slot] += size_bytes;
    else
        transfer->unreadable = true;
    return true;
}

static bool is_stalled(const struct transfer *transfer)
{
    uint64_t piece = transfer->next_piece;
    return !transfer->over && piece < transfer->pieces && piece >= transfer->open_pieces;
}

static void wait_for_piece(struct transfer *transfer)
{
    double start_s = wait_now_s();
    while (is_stalled(transfer)) {
        double spun_s = wait_now_s() - start_s;
        if (spun_s < thread_spin_s) {
            wait_relax(spun_s);
            continue;
        }
        uint32_t armed = doorbell_arm(&transfer->opened);
        if (is_stalled(transfer))
            doorbell_sleep(&transfer->opened, armed, 1);
        else
            doorbell_disarm(&transfer->opened);
    }
}

static void help(struct transfer *transfer)
{
    while (!transfer->over && transfer->next_piece < transfer->pieces)
        if (!move_next_piece(transfer))
            wait_for_piece(transfer);
}

/* ---- What the caller does. ---- */

static void call_threads(struct transfer *transfer)
{
    uint64_t count = min_u64(transfer->span.size_bytes / BYTES_PER_THREAD, UINT_MAX);
    transfer->has_threads = count > 1 && copy_threads_offer(help, transfer, (unsigned)count - 1);
}

static void dismiss_threads(struct transfer *transfer)
{
    if (!transfer->has_threads)
        return;
    transfer->over = true;
    doorbell_ring(&transfer->opened);
    copy_threads_join();
}

static void open_chunks(struct transfer *transfer, uint64_t count)
{
    count = min_u64(count, transfer->chunks);
    if (count <= transfer->opened_chunks)
        return;
    transfer->opened_chunks = count;
    transfer->open_pieces =
        min_u64(count * (transfer->chunk_bytes / PIECE_BYTES), transfer->pieces);
    doorbell_ring(&transfer->opened);
}

/* Retires the oldest open chunk if all its pieces have moved. */
static bool retire_chunk(struct transfer *transfer)
{
    uint64_t chunk = transfer->retired_chunks;
    _Atomic uint64_t *moved_bytes =
        &transfer->moved_bytes[(transfer->earlier_chunks + chunk) % SLOTS];
    if (chunk == transfer->opened_chunks || *moved_bytes != chunk_span(transfer, chunk).size_bytes)
        return false;
    *moved_bytes = 0;
    transfer->retired_chunks++;
    return true;
}

static bool post_chunk(const struct transfer *transfer, enum command_op op, uint64_t chunk)
{
    return channel_post(
        transfer->device,
        (struct command){.op = op, .span = chunk_span(transfer, chunk), .fence = transfer->after});
}

/* Moves a piece, or waits for the threads, or for `answers` to pass `seen`. */
static void work_or_wait(struct transfer *transfer, const _Atomic uint64_t *answers, uint64_t seen)
{
    if (move_next_piece(transfer))
        return;
    if (transfer->retired_chunks < transfer->opened_chunks)
        wait_relax(1);
    else if (transfer->retired_chunks < transfer->chunks)
        channel_await(transfer->device, answers, seen + 1);
}

static enum device_result upload(struct transfer *transfer)
{
    struct device *device = transfer->device;
    if (!buffer_admits(device, transfer->span))
        return channel_result(device);
    const _Atomic uint64_t *answers = &device->shared->uploads;
    transfer->slots = device->shared->staging.upload;
    transfer->earlier_chunks = device->uploads;
    plan(transfer);
    open_chunks(transfer, *answers + SLOTS - transfer->earlier_chunks);
    call_threads(transfer);
    while (transfer->retired_chunks < transfer->chunks && !transfer->unreadable &&
           channel_result(device) == DEVICE_OK) {
        uint64_t seen = *answers;
        open_chunks(transfer, seen + SLOTS - transfer->earlier_chunks);
        if (retire_chunk(transfer))
            device->uploads += post_chunk(transfer, COMMAND_UPLOAD, transfer->retired_chunks - 1);
        else
            work_or_wait(transfer, answers, seen);
    }
    dismiss_threads(transfer);
    enum device_result result = channel_result(device);
    return result == DEVICE_OK && transfer->unreadable ? DEVICE_UNREADABLE : result;
}

/* Asks for as many chunks as there are free slots. */
static void request_chunks(struct transfer *transfer)
{
    struct device *device = transfer->device;
    uint64_t end = min_u64(transfer->retired_chunks + SLOTS, transfer->chunks);
    for (uint64_t chunk = device->downloads - transfer->earlier_chunks; chunk < end; chunk++)
        device->downloads += post_chunk(transfer, COMMAND_DOWNLOAD, chunk);
}

static enum device_result download(struct transfer *transfer, enum device_delivery delivery)
{
    struct device *device = transfer->device;
    if (!buffer_admits(device, transfer->span))
        return channel_result(device);
    const _Atomic uint64_t *answers = &device->shared->downloads;
    transfer->slots = device->shared->staging.download;
    transfer->earlier_chunks = device->downloads;
    plan(transfer);
    request_chunks(transfer);
    if (delivery == DEVICE_PARALLEL)
        call_threads(transfer);
    enum device_result result = DEVICE_OK;
    while (transfer->retired_chunks < transfer->chunks) {
        /* In this order: the helper sets the error before it counts a chunk that failed. */
        uint64_t seen = *answers;
        result = channel_result(device);
        if (result != DEVICE_OK)
            break;
        open_chunks(transfer, seen - transfer->earlier_chunks);
        if (retire_chunk(transfer))
            request_chunks(transfer);
        else
            work_or_wait(transfer, answers, seen);
    }
    dismiss_threads(transfer);
    return result;
}

/* ---- The kinds of transfer. ---- */

static bool stage_proven(const struct transfer *transfer, uint64_t position_bytes,
                         unsigned char *staged, size_t size_bytes)
{
    device_host_stream(staged, transfer->source + position_bytes, size_bytes);
    return true;
}

static bool stage_unproven(const struct transfer *transfer, uint64_t position_bytes,
                           unsigned char *staged, size_t size_bytes)
{
    return device_host_read(staged, transfer->address + position_bytes, size_bytes) == size_bytes;
}

static bool deliver(const struct transfer *transfer, uint64_t position_bytes, unsigned char *staged,
                    size_t size_bytes)
{
    transfer->sink(transfer->context, position_bytes, staged, size_bytes);
    return true;
}

void device_upload(struct device *device, struct device_span to, const void *host,
                   device_fence_id after)
{
    /* Slots are few, so many small uploads would wait for one another. */
    if (to.size_bytes <= DEVICE_SMALL_BYTES && after == DEVICE_IN_ORDER) {
        device_write(device, to, host);
        return;
    }
    struct transfer transfer = {
        .device = device, .span = to, .after = after, .move = stage_proven, .source = host};
    upload(&transfer);
}

enum device_result device_upload_unproven(struct device *device, struct device_span to,
                                          uintptr_t address, device_fence_id after)
{
    struct transfer transfer = {
        .device = device, .span = to, .after = after, .move = stage_unproven, .address = address};
    return upload(&transfer);
}

enum device_result device_download(struct device *device, struct device_span from,
                                   device_sink *sink, void *context, enum device_delivery delivery,
                                   device_fence_id after)
{
    struct transfer transfer = {.device = device,
                                .span = from,
                                .after = after,
                                .move = deliver,
                                .sink = sink,
                                .context = context};
    return download(&transfer, delivery);
}

static void store_cached(void *host, uint64_t position_bytes, const unsigned char *bytes,
                         size_t size_bytes)
{
    memcpy((unsigned char *)host + position_bytes, bytes, size_bytes);
}

static void store_streaming(void *host, uint64_t position_bytes, const unsigned char *bytes,
                            size_t size_bytes)
{
    device_host_stream((unsigned char *)host + position_bytes, bytes, size_bytes);
}

enum device_result device_read(struct device *device, struct device_span from, void *host,
                               device_fence_id after)
{
    if (from.size_bytes > DEVICE_SMALL_BYTES) {
        device_sink *sink = from.size_bytes < STREAMING_BYTES ? store_cached : store_streaming;
        return device_download(device, from, sink, host, DEVICE_PARALLEL, after);
    }
    if (!buffer_admits(device, from))
        return channel_result(device);
    enum device_result result =
        channel_request(device, (struct command){.op = COMMAND_READ, .span = from, .fence = after});
    if (result == DEVICE_OK)
        memcpy(host, device->shared->staging.read, from.size_bytes);
    return result;
}
