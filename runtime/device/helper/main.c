/* gpuloop-device: runs one program's OpenCL commands on one device. It leaves only through _exit,
 * because drivers' exit handlers can crash or wait while their threads are at work. */
#include "runtime/device/helper/lifeline.h"
#include "runtime/device/helper/serve.h"
#include "runtime/device/wait.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static struct shared *map_shared(void)
{
    struct stat file;
    if (fstat(PROTOCOL_FD, &file) != 0 || file.st_size != (off_t)sizeof(struct shared))
        return NULL;
    struct shared *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, PROTOCOL_FD, 0);
    fcntl(PROTOCOL_FD, F_SETFD, FD_CLOEXEC);
    return shared != MAP_FAILED && shared->version == PROTOCOL_VERSION ? shared : NULL;
}

/* The helper starts with every signal blocked, and ignoring those that the program ignored. */
static void reset_signals(void)
{
    for (int number = 1; number < NSIG; number++)
        (void)signal(number, number == SIGPIPE || number == SIGXFSZ ? SIG_IGN : SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
}

static void redirect_driver_messages(void)
{
    const char *path = secure_getenv("GPULOOP_DRIVER_LOG");
    int file = path ? open(path, O_WRONLY | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR) : -1;
    if (file < 0)
        return;
    dup2(file, STDOUT_FILENO);
    dup2(file, STDERR_FILENO);
    close(file);
}

static void prepare_process(void)
{
    reset_signals();
    redirect_driver_messages();
    /* A driver's crash must not leave a core file in the program's directory. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* The default slack, 50 us, is longer than the naps between looks at the device. */
    prctl(PR_SET_TIMERSLACK, 1000UL);
    /* PoCL would otherwise compile again at launch, for every work-group shape. */
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
}

int main(void)
{
    struct shared *shared = map_shared();
    if (!shared) {
        (void)fputs("gpuloop-device is started by libgpuloop, and is not a command.\n", stderr);
        return 2;
    }
    prepare_process();
    if (!lifeline_start(shared))
        _exit(EXIT_FAILURE);

    static struct session session;
    bool opened = session_open(&session, shared);
    shared->ready_s = wait_now_s();
    shared->state = opened ? DEVICE_READY : DEVICE_FAILED;
    doorbell_ring(&shared->to_program);
    if (opened)
        serve(&session);
    _exit(opened ? EXIT_SUCCESS : EXIT_FAILURE);
}
