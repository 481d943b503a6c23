#include "runtime/log/log.h"

#include "runtime/log/form.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MESSAGE_BYTES = 1024 };

static const struct form *form; /* null without a log */

/* The directory is that of start-up, so that the log does not follow chdir. */
static char directory[PATH_MAX], pattern[PATH_MAX + 1];
static int32_t own_rank = -1;

/* A line under construction. */
struct line {
    FILE *stream;
    char *text;
    size_t size_bytes;
};

void log_open(const char *target, int32_t rank)
{
    /* Appending from several machines to one file is not safe on a network file system. */
    bool needs_suffix = rank >= 0 && !strstr(target, "%p") && !strstr(target, "%r") &&
                        strncmp(target, "/dev/", strlen("/dev/")) != 0;
    own_rank = rank;
    form = strcmp(target, "stderr") == 0 ? &form_human : &form_json;
    snprintf(pattern, sizeof pattern, "%s%s", target, needs_suffix ? ".%r" : "");
    if (target[0] == '/' || !getcwd(directory, sizeof directory))
        directory[0] = '\0';
}

/* ---- Output. ---- */

static bool write_all(int fd, const char *text, size_t size_bytes)
{
    while (size_bytes) {
        ssize_t written = write(fd, text, size_bytes);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
        text += written;
        size_bytes -= (size_t)written;
    }
    return true;
}

static bool expand_path(char path[PATH_MAX])
{
    size_t used = (size_t)snprintf(path, PATH_MAX, "%s%s", directory, *directory ? "/" : "");
    for (const char *at = pattern; *at && used < PATH_MAX; at++) {
        if (at[0] == '%' && (at[1] == 'p' || at[1] == 'r')) {
            int32_t number = at[1] == 'p' ? getpid() : own_rank < 0 ? 0 : own_rank;
            used += (size_t)snprintf(path + used, PATH_MAX - used, "%" PRId32, number);
            at++;
        } else {
            used += (size_t)snprintf(path + used, PATH_MAX - used, "%c", *at);
        }
    }
    errno = ENAMETOOLONG;
    return used < PATH_MAX;
}

static void append_to_file(const struct line *line)
{
    static atomic_flag complained = ATOMIC_FLAG_INIT;
    char path[PATH_MAX];
    int fd = -1;
    if (expand_path(path))
        fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
    if ((fd < 0 || !write_all(fd, line->text, line->size_bytes)) &&
        !atomic_flag_test_and_set(&complained))
        dprintf(STDERR_FILENO, "gpuloop: cannot write GPULOOP_LOG=%s: %m\n", pattern);
    if (fd >= 0)
        close(fd);
}

static bool line_begin(struct line *line)
{
    *line = (struct line){0};
    line->stream = open_memstream(&line->text, &line->size_bytes);
    return line->stream != NULL;
}

static void line_end(struct line *line)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    fputc('\n', line->stream);
    bool whole = !ferror(line->stream);
    if (fclose(line->stream) == 0 && whole) {
        if (form == &form_json)
            append_to_file(line);
        else
            write_all(STDERR_FILENO, line->text, line->size_bytes);
    }
    free(line->text);
    pthread_setcancelstate(cancel_state, &cancel_state);
}

/* ---- Records. ---- */

void log_write(const struct log_record *record)
{
    struct line line;
    if (!form || !line_begin(&line))
        return;
    form->record(line.stream, record, own_rank);
    line_end(&line);
}

void log_write_timing(const struct log_timing *timing)
{
    struct line line;
    if (!form || !line_begin(&line))
        return;
    form->timing(line.stream, timing, own_rank);
    line_end(&line);
}

__attribute__((format(printf, 1, 0))) static void write_note(const char *format, va_list arguments)
{
    char message[MESSAGE_BYTES];
    struct line line;
    vsnprintf(message, sizeof message, format, arguments);
    if (!line_begin(&line))
        return;
    (form ? form : &form_human)->note(line.stream, message);
    line_end(&line);
}

void log_note(const char *format, ...)
{
    if (!form)
        return;
    va_list arguments;
    va_start(arguments, format);
    write_note(format, arguments);
    va_end(arguments);
}

void log_complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_note(format, arguments);
    va_end(arguments);
}
