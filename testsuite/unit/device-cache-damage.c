/* The binary cache is used when sound, and ignored when damaged, shared or unwritable. */
#include "device-fixture.h"

#include "runtime/device/cache.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

static const struct device_info card = {.name = "card", .platform = "vendor", .driver = "1.0"};
static const struct cache_key key = {"source", "-DA", &card};

/* The only file in a cache. The result lasts until the next call. */
static const char *entry_in(const char *directory)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/kernels/*/*", directory);
    glob_t found;
    CHECK(glob(path, 0, NULL, &found) == 0 && found.gl_pathc == 1);
    snprintf(path, sizeof path, "%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static struct stat status_of(const char *path)
{
    struct stat status;
    CHECK(stat(path, &status) == 0);
    return status;
}

static void flip_byte(const char *path, off_t position)
{
    int file = open(path, O_RDWR);
    unsigned char byte = 0;
    CHECK(pread(file, &byte, 1, position) == 1);
    byte ^= 0x10;
    CHECK(pwrite(file, &byte, 1, position) == 1);
    close(file);
}

static bool loads(const char *directory, struct cache_key wanted)
{
    struct cache_binary binary = cache_load(directory, wanted);
    CHECK(!binary.bytes || (binary.size_bytes == 6 && memcmp(binary.bytes, "binary", 6) == 0));
    bool found = binary.bytes != NULL;
    free(binary.bytes);
    return found;
}

static void files(void)
{
    const char *directory = "made/on/demand";
    cache_store(directory, key, (struct cache_binary){(unsigned char[]){"binary"}, 6});
    CHECK(loads(directory, key) && (status_of(directory).st_mode & 0777) == 0700);
    struct device_info updated = card;
    updated.driver[2] = '1';
    CHECK(!loads(directory, (struct cache_key){"source", "-DA", &updated}));
    CHECK(!loads(directory, (struct cache_key){"source", "-DB", &card}));

    const char *entry = entry_in(directory);
    CHECK(chmod(directory, 0770) == 0 && !loads(directory, key) && !cache_has(directory, key));
    CHECK(chmod(directory, 0755) == 0 && loads(directory, key));
    CHECK(chmod(entry, 0602) == 0 && !loads(directory, key));
    CHECK(chmod(entry, 0600) == 0 && loads(directory, key));

    off_t size = status_of(entry).st_size;
    for (off_t position = 0; position < size; position++) {
        flip_byte(entry, position);
        CHECK(!loads(directory, key));
        flip_byte(entry, position);
    }
    while (size-- > 0)
        CHECK(truncate(entry, size) == 0 && !loads(directory, key));
}

/* A limit on the size of files stands for a full disk or, with its signal, a kill in mid-write. */
static void interrupted_writes(void)
{
    static unsigned char large[4096];
    for (int killed = 0; killed < 2; killed++) {
        const char *directory = killed ? "killed" : "full";
        cache_store(directory, key, (struct cache_binary){(unsigned char[]){"binary"}, 6});
        pid_t writer = fork();
        if (writer == 0) {
            signal(SIGXFSZ, killed ? SIG_DFL : SIG_IGN);
            setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){32, 32});
            cache_store(directory, key, (struct cache_binary){large, sizeof large});
            _exit(0);
        }
        int status = 0;
        CHECK(waitpid(writer, &status, 0) == writer && WIFSIGNALED(status) == killed);
        CHECK(loads(directory, key));
    }
}

static void computes_with_new_helper(void)
{
    struct device *device = ready_device();
    CHECK(computes(device));
    device_free(device);
}

static void builds(void)
{
    setenv("GPULOOP_CACHE", "real", 1);
    CHECK(!device_program_cached(NULL, add_source, ""));
    struct device *device = ready_device();
    CHECK(!device_program_cached(device, add_source, "") && computes(device));
    CHECK(device_program_cached(device, add_source, ""));
    CHECK(device_program_cached(NULL, add_source, ""));
    CHECK(!device_program_cached(device, add_source, "-DOTHER"));

    /* A build from source replaces the file, and one from the cache leaves it. */
    const char *entry = entry_in("real");
    int first = open(entry, O_RDONLY); /* so that its number is not reused */
    ino_t first_number = status_of(entry).st_ino;
    computes_with_new_helper();
    CHECK(status_of(entry).st_ino == first_number);
    flip_byte(entry, status_of(entry).st_size - 20);
    computes_with_new_helper();
    CHECK(status_of(entry).st_ino != first_number);
    close(first);

    setenv("GPULOOP_CACHE", "/dev/null/is-not-a-folder", 1);
    computes_with_new_helper();
    device_free(device);
}

int main(void)
{
    files();
    interrupted_writes();
    builds();
    return 0;
}
