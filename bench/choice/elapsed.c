/* elapsed COMMAND...: runs it without its standard output, and prints the microseconds it took. */
#include "cost-model/train/point.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

int main(int argc, char **argv)
{
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    int status = 1;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    double start_s = point_now_s();
    if (argc < 2 || posix_spawn(&child, argv[1], &actions, NULL, argv + 1, environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0) {
        fprintf(stderr, "elapsed: %s failed\n", argc < 2 ? "nothing" : argv[1]);
        return 1;
    }
    printf("%.0f\n", 1e6 * (point_now_s() - start_s));
    return 0;
}
