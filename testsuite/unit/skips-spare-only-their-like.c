/* A refusal stands for a counted number of entries, and for none that is larger. */
#include "runtime/skips.h"
#include "testsuite/unit/cost-fixture.h"

int main(void)
{
    struct skips skips = {0};
    EXPECT(!skips_take(&skips, 0, 1));
    skips_give(&skips, 3, 1000, 10);
    EXPECT(!skips_take(&skips, 1001, 10) && !skips_take(&skips, 1000, 9) &&
           skips_taken(&skips) == 0);
    EXPECT(skips_take(&skips, 1000, 10) && skips_take(&skips, 5, 11) && skips_taken(&skips) == 2);
    EXPECT(skips_take(&skips, 1000, 10) && !skips_take(&skips, 1000, 10));
    skips_give(&skips, 3, 1000, 10);
    skips_give(&skips, 0, 2000, 10);
    EXPECT(!skips_take(&skips, 1000, 10) && skips_taken(&skips) == 0);
    return failures > 0;
}
