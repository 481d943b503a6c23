/* Sums windows of a table again and again, and now and then changes it in the way that the
 * argument names. With "probe", it only says whether the system can watch pages. */
#define _GNU_SOURCE
#include "test.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ENTRIES = 1 << 18, BYTES = ENTRIES * (int)sizeof(int), ROWS = 512, PAGE = 4096 };
enum { ROUNDS = 24, ROUNDS_PER_CHANGE = 8, PLACE = 77777, WATCH_FEATURES = 1 << 13 | 1 << 15 };

OPAQUE static void sum_rows(const int *table, int *sums)
{
    for (int i = 0; i < ROWS; i++) {
        int sum = 0;
        for (int j = 0; j < ENTRIES / ROWS; j++)
            sum += table[i * (ENTRIES / ROWS) + j];
        sums[i] = sum;
    }
}

static void require(int holds)
{
    if (!holds)
        abort();
}

static int *mapped(void *at, int rights, int flags, int file)
{
    void *memory = mmap(at, BYTES, rights, flags | (at ? MAP_FIXED : 0), file, 0);
    require(memory != MAP_FAILED);
    return memory;
}

static int *fresh_table(void *at, int flags)
{
    int *table = mapped(at, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1);
    fill_ints(table, ENTRIES, -99, 99);
    return table;
}

static int *table_in_file(void *at, const char *name)
{
    int *contents = fresh_table(NULL, MAP_PRIVATE);
    int file = open(name, O_RDWR | O_CREAT, 0600);
    require(write(file, contents, BYTES) == BYTES);
    int *table = mapped(at, PROT_READ, MAP_SHARED, file);
    close(file);
    return table;
}

static void *bump(void *entry)
{
    ++*(int *)entry;
    return NULL;
}

static void change(const char *way, int *table, int round)
{
    if (!strcmp(way, "store")) {
        table[PLACE]++;
    } else if (!strcmp(way, "read")) {
        int ends[2];
        require(!pipe(ends) && write(ends[1], &round, sizeof round) == sizeof round &&
                read(ends[0], table + PLACE, sizeof round) == sizeof round);
    } else if (!strcmp(way, "thread")) {
        pthread_t thread;
        require(!pthread_create(&thread, NULL, bump, table + PLACE) && !pthread_join(thread, NULL));
    } else if (!strcmp(way, "discard")) {
        require(!madvise((char *)table + (size_t)round * 16 * PAGE / ROUNDS_PER_CHANGE,
                         (size_t)16 * PAGE, MADV_DONTNEED));
    } else if (!strcmp(way, "map")) {
        fresh_table(table, MAP_PRIVATE);
    } else if (!strcmp(way, "move")) {
        int *other = fresh_table(NULL, MAP_PRIVATE);
        require(mremap(table, BYTES, BYTES, MREMAP_MAYMOVE | MREMAP_FIXED,
                       fresh_table(NULL, MAP_PRIVATE)) != MAP_FAILED);
        require(mremap(other, BYTES, BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, table) == table);
    } else if (!strcmp(way, "close")) {
        for (int file = 500; file < 1100; file++)
            close(file);
        table[PLACE]++;
    } else if (!strcmp(way, "shared")) {
        pid_t child = fork();
        if (!child)
            _exit(bump(table + PLACE) != NULL);
        require(waitpid(child, NULL, 0) == child);
    } else if (!strcmp(way, "file-written")) {
        int file = open("table.0", O_WRONLY);
        require(pwrite(file, &round, sizeof round, PLACE * sizeof round) == sizeof round);
        close(file);
    } else if (!strcmp(way, "file-other")) {
        table_in_file(table, round == ROUNDS_PER_CHANGE ? "table.1" : "table.2");
    }
}

static int can_watch(void)
{
    struct uffdio_api api = {.api = UFFD_API, .features = WATCH_FEATURES};
    return prctl(PR_GET_SECCOMP) == 0 && sysconf(_SC_OPEN_MAX) >= 1024 &&
           ioctl((int)syscall(SYS_userfaultfd, 1), UFFDIO_API, &api) == 0;
}

int main(int argc, char **argv)
{
    static int sums[ROWS];
    const char *way = argc > 1 ? argv[1] : "never";
    if (!strcmp(way, "probe"))
        return !can_watch();
    int *table = !strncmp(way, "file", 4) ? table_in_file(NULL, "table.0")
                 : !strcmp(way, "shared") ? fresh_table(NULL, MAP_SHARED)
                                          : fresh_table(NULL, MAP_PRIVATE);
    for (int round = 1; round < ROUNDS; round++) {
        if (round % ROUNDS_PER_CHANGE == 0)
            change(way, table, round);
        sum_rows(table, sums);
        print_checksum(way, sums, sizeof sums);
    }
    printf("next descriptor %d\n", open("/dev/null", O_RDONLY));
    return 0;
}
