/* Where the helper's executable is. */
#include "runtime/device/spawn.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HELPER_NAME "gpuloop-device"

static const char *const relative_directories[] = {
    "../libexec/gpuloop",    /* from lib or bin */
    "../../libexec/gpuloop", /* from lib/<triplet> */
    "../runtime/device",     /* the rest are from the folders of a build tree */
    "../../runtime/device",  "../../../runtime/device",
};

/* The kernel's name for the file is absolute, which the dynamic loader's need not be, and exists
 * in static programs too. */
static bool find_own_file(char path[PATH_MAX])
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return false;
    uintptr_t own_code = (uintptr_t)&find_own_file;
    bool found = false;
    char *line = NULL;
    size_t line_bytes = 0;
    while (!found && getline(&line, &line_bytes, maps) > 0) {
        char *rest = NULL;
        uintmax_t start = strtoumax(line, &rest, 16);
        uintmax_t end = strtoumax(rest + 1, &rest, 16);
        const char *name = strchr(rest, '/');
        if (name && start <= own_code && own_code < end)
            found = snprintf(path, PATH_MAX, "%.*s", (int)strcspn(name, "\n"), name) < PATH_MAX;
    }
    free(line);
    (void)fclose(maps);
    return found;
}

/* The search climbs out of the tree, perhaps into /tmp, where anyone could leave a file. */
static bool is_trusted_program(const char *path, uid_t library_owner)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
           (file.st_uid == 0 || file.st_uid == geteuid() || file.st_uid == library_owner);
}

static bool find_beside_own_file(char path[PATH_MAX])
{
    char own[PATH_MAX];
    if (!find_own_file(own))
        return false;
    struct stat library;
    uid_t owner = stat(own, &library) == 0 ? library.st_uid : 0;
    *strrchr(own, '/') = '\0';
    for (size_t i = 0; i < sizeof relative_directories / sizeof *relative_directories; i++) {
        int length = snprintf(path, PATH_MAX, "%s/%s/" HELPER_NAME, own, relative_directories[i]);
        if (length < PATH_MAX && is_trusted_program(path, owner))
            return true;
    }
    return false;
}

bool spawn_find_helper(char path[PATH_MAX])
{
    const char *named = secure_getenv("GPULOOP_HELPER");
    if (named && *named)
        return snprintf(path, PATH_MAX, "%s", named) < PATH_MAX;
    if (find_beside_own_file(path))
        return true;
    (void)snprintf(path, PATH_MAX, "%s/" HELPER_NAME, GPULOOP_HELPER_DIR);
    return access(path, X_OK) == 0;
}
