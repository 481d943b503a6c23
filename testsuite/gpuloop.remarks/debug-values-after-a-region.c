// Values that only a debugger wants after a region compile cleanly.
// { dg-levels "-O2 -g" }

void unused_afterwards(int n, int *a)
{
    int last = 0, i = 0;
    do {
        last = a[i] + 1;
        a[i] = last * 2;
    } while (++i < n); // { dg-optimized "grid loop" }
    int shown = last + i;
    (void)shown;
}
