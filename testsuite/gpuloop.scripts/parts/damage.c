/* usage: damage SEED <in >out. Copies a file with a few seeded changes. */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    static const char *const junk[] = {"-",  "1e999", "nan", "\"",  "\n", "99999999999999999999999",
                                       "[[", "0",     "=",   "%n%s"};
    static char bytes[1 << 22];
    long size_bytes = (long)fread(bytes, 1, sizeof bytes, stdin);
    srandom(argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0);
    for (long at = 0; at < size_bytes; at++) {
        if (random() % size_bytes >= 3) {
            putchar(bytes[at]);
            continue;
        }
        long kind = random() % 8;
        if (kind == 0)
            break;
        if (kind < 3)
            putchar((int)(random() % 256));
        else if (kind < 5)
            at += random() % 20;
        else
            (void)fputs(junk[random() % (long)(sizeof junk / sizeof *junk)], stdout);
    }
    return 0;
}
