#include "runtime/device/helper/serve.h"

#include "runtime/device/helper/executor.h"
#include "runtime/device/wait.h"

/* While the device works, naps are a share of the time since anything happened, which bounds both
 * the delay in noticing its end and the error in kernel times. */
static const double nap_share = 1.0 / 32;
static const double shortest_nap_s = 20e-6;
static const double longest_nap_s = 2e-3;
static const double idle_nap_s = 3600;

/* A read or a finish that follows a launch at once does without a marker. */
static const double submit_delay_s = 3e-6;

static bool has_news(const struct shared *shared, uint64_t consumed_bytes)
{
    return shared->written_bytes != consumed_bytes || shared->dismissed;
}

static double nap_s(const struct timeline *timeline, double quiet_s)
{
    if (!timeline_busy(timeline))
        return idle_nap_s;
    double share_s = quiet_s * nap_share;
    if (share_s < shortest_nap_s)
        return shortest_nap_s;
    return share_s < longest_nap_s ? share_s : longest_nap_s;
}

static void await_command(struct executor *executor, uint64_t consumed_bytes, double spin_s)
{
    struct shared *shared = executor->session->shared;
    double quiet_since_s = wait_now_s();
    while (!has_news(shared, consumed_bytes)) {
        double quiet_s = wait_now_s() - quiet_since_s;
        if (quiet_s > submit_delay_s)
            executor_submit(executor);
        if (timeline_poll(&executor->timeline)) {
            quiet_since_s = wait_now_s();
        } else if (quiet_s < spin_s) {
            wait_relax(quiet_s);
        } else {
            uint32_t armed = doorbell_arm(&shared->to_helper);
            if (has_news(shared, consumed_bytes))
                doorbell_disarm(&shared->to_helper);
            else
                doorbell_sleep(&shared->to_helper, armed, nap_s(&executor->timeline, quiet_s));
        }
    }
}

void serve(const struct session *session)
{
    static struct executor executor;
    executor_init(&executor, session);
    struct shared *shared = session->shared;
    double spin_s = wait_spin_s(session->info);
    uint64_t consumed_bytes = 0;
    while (shared->error != DEVICE_LOST) {
        if (!has_news(shared, consumed_bytes))
            await_command(&executor, consumed_bytes, spin_s);
        if (shared->dismissed)
            return;
        const struct command *command =
            (const struct command *)&shared->ring[consumed_bytes % RING_BYTES];
        uint64_t before_bytes = consumed_bytes;
        if (command->op == COMMAND_WRAP) {
            consumed_bytes += RING_BYTES - consumed_bytes % RING_BYTES;
        } else {
            executor_run(&executor, command);
            consumed_bytes += command_bytes(command->payload_bytes);
        }
        /* A program that has filled the ring waits for a quarter of it, so telling it less often
         * than every command spares it wake-ups and costs it nothing. */
        if (consumed_bytes / (RING_BYTES / 8) != before_bytes / (RING_BYTES / 8)) {
            shared->consumed_bytes = consumed_bytes;
            doorbell_ring(&shared->to_program);
        }
    }
}
