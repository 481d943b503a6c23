/* Expands a grammar into a random program; README.md describes the notation.
 *
 * Each choice is drawn from a hash of the seed and of its path from the root, so that forcing one
 * choice to its rule's first production, which is how failures shrink, disturbs no other. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_GRAMMAR_BYTES = 1 << 17,
    MAX_PROGRAM_BYTES = 1 << 20,
    MAX_PRODUCTIONS = 2048,
    MAX_BINDINGS = 16,
    MAX_FORCED = 4096,
    /* A rule this deep within itself takes its first production. */
    MAX_RECURSION = 2
};

struct span {
    const char *start, *end;
};

struct production {
    struct span rule, text;
    unsigned long weight;
};

/* What `@name` means for the rest of a production: another rule, or fixed text. */
struct binding {
    struct span name, value;
    bool is_alias;
    const struct binding *outer;
};

struct frame {
    struct span rule;
    const struct frame *outer;
};

struct expander {
    char grammar[MAX_GRAMMAR_BYTES], program[MAX_PROGRAM_BYTES];
    size_t program_bytes;
    struct production productions[MAX_PRODUCTIONS];
    size_t production_count;
    uint64_t forced[MAX_FORCED];
    size_t forced_count;
    bool lists_choices;
};

static struct span span_of(const char *text)
{
    return (struct span){text, text + strlen(text)};
}

static size_t length(struct span s)
{
    return (size_t)(s.end - s.start);
}

static bool same(struct span x, struct span y)
{
    return length(x) == length(y) && !memcmp(x.start, y.start, length(x));
}

static _Noreturn void die(const char *problem, struct span subject)
{
    fprintf(stderr, "expand: %s: %.*s\n", problem, (int)length(subject), subject.start);
    exit(2);
}

/* SplitMix64's finaliser. */
static uint64_t mix(uint64_t x, uint64_t y)
{
    x += (y + 1) * UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

static struct span name_at(const char *start)
{
    const char *end = start;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    return (struct span){start, end};
}

static void add_production(struct expander *e, struct span rule, struct span line)
{
    if (e->production_count == MAX_PRODUCTIONS)
        die("too many productions", line);
    struct production p = {rule, {line.start + 1, line.end}, 1};
    if (isdigit((unsigned char)*p.text.start)) {
        char *rest;
        p.weight = strtoul(p.text.start, &rest, 10);
        p.text.start = rest;
    }
    p.text.start += *p.text.start == ' ';
    e->productions[e->production_count++] = p;
}

static void read_grammar(struct expander *e, const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        die(strerror(errno), span_of(path));
    if (fread(e->grammar, 1, sizeof e->grammar, file) == sizeof e->grammar || ferror(file))
        die("too long or unreadable", span_of(path));
    fclose(file);
    struct span rule = span_of("");
    for (const char *at = e->grammar; *at;) {
        struct span line = {at, at + strcspn(at, "\n")};
        if (*at == '|')
            add_production(e, rule, line);
        else if (*at == ' ' && e->production_count)
            e->productions[e->production_count - 1].text.end = line.end;
        else if (*name_at(at).end == ':')
            rule = name_at(at);
        else if (*at != '#' && length(line))
            die("neither a rule nor a production", line);
        at = line.end + (*line.end == '\n');
    }
}

static bool is_forced(const struct expander *e, uint64_t path, const struct frame *frame)
{
    unsigned depth = 0;
    for (const struct frame *outer = frame->outer; outer; outer = outer->outer)
        depth += same(outer->rule, frame->rule);
    for (size_t i = 0; i < e->forced_count; i++)
        if (e->forced[i] == path)
            return true;
    return depth >= MAX_RECURSION;
}

static struct span choose(const struct expander *e, uint64_t path, const struct frame *frame)
{
    const struct production *first = e->productions, *end = first + e->production_count;
    while (first < end && !same(first->rule, frame->rule))
        first++;
    uint64_t total = 0;
    for (const struct production *p = first; p < end && same(p->rule, frame->rule); p++)
        total += p->weight;
    if (!total)
        die("no such rule", frame->rule);
    if (is_forced(e, path, frame))
        return first->text;
    const struct production *chosen = first;
    for (uint64_t draw = path % total; draw >= chosen->weight; chosen++)
        draw -= chosen->weight;
    if (e->lists_choices && chosen != first)
        printf("%" PRIu64 "\n", path);
    return chosen->text;
}

static void put(struct expander *e, struct span text)
{
    if (length(text) > sizeof e->program - e->program_bytes)
        die("the program is too long", text);
    memcpy(e->program + e->program_bytes, text.start, length(text));
    e->program_bytes += length(text);
}

/* Reads `name:text}` or `name>rule}`. */
static struct binding binding_at(const char *start, const struct binding *outer)
{
    struct span name = name_at(start);
    const char *end = strchr(name.end, '}');
    if (!end || (*name.end != ':' && *name.end != '>'))
        die("malformed binding", name);
    return (struct binding){name, {name.end + 1, end}, *name.end == '>', outer};
}

static void expand(struct expander *e, struct span name, uint64_t path, const struct binding *scope,
                   const struct frame *outer)
{
    for (const struct binding *b = scope; b; b = b->outer) {
        if (!same(b->name, name))
            continue;
        if (!b->is_alias) {
            put(e, b->value);
            return;
        }
        name = b->value;
        break;
    }
    const struct frame frame = {name, outer};
    struct span text = choose(e, path, &frame);
    struct binding bindings[MAX_BINDINGS];
    size_t bound = 0, children = 0;
    for (const char *at = text.start; at < text.end;) {
        if (*at != '@') {
            put(e, (struct span){at, at + 1});
            at++;
        } else if (at[1] != '{') {
            expand(e, name_at(at + 1), mix(path, children++), scope, &frame);
            at = name_at(at + 1).end;
        } else if (bound < MAX_BINDINGS) {
            bindings[bound] = binding_at(at + 2, scope);
            scope = &bindings[bound++];
            at = scope->value.end + 1;
        } else {
            die("too many bindings", name);
        }
    }
}

static uint64_t number(const char *text)
{
    char *end;
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    if (errno || *end || !isdigit((unsigned char)*text))
        die("not a number", span_of(text));
    return value;
}

int main(int argc, char **argv)
{
    static struct expander e;
    e.lists_choices = argc > 1 && !strcmp(argv[1], "--choices");
    int next = 1 + e.lists_choices;
    if (argc - next < 2 || argc > MAX_FORCED)
        die("usage", span_of("expand [--choices] GRAMMAR SEED [CHOICE...]"));
    read_grammar(&e, argv[next++]);
    uint64_t seed = number(argv[next++]);
    while (next < argc)
        e.forced[e.forced_count++] = number(argv[next++]);
    expand(&e, span_of("program"), mix(seed, 0), NULL, NULL);
    if (!e.lists_choices)
        printf("%.*s\n", (int)e.program_bytes, e.program);
    return fflush(stdout) != 0;
}
