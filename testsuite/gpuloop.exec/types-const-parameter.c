// A const struct parameter is never written back, since inlining may make it a read-only object.
#include "test.h"

struct mark {
    int level : 4;
};

static const struct mark blank = {3};
static struct mark marks[5000];
static int count;

static void stamp(const struct mark with)
{
    for (int i = 0; i < count; i++) // { dg-offload }
        marks[i] = with;
    printf("%d\n", with.level);
}

int main(void)
{
    count = random_int(4000, 5000);
    stamp(blank);
    printf("%d %d\n", marks[0].level, marks[count - 1].level);
    return 0;
}
