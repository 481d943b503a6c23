// A build that watches or traps arithmetic keeps its loops on the host, and the remark says so.
// { dg-levels "-O1 -fsanitize=address" "-O1 -fsanitize=thread" "-O1 -fsanitize=undefined" }
// { dg-levels "-O2 -ftrapv" "-O0 --coverage" }
void twice(int n, int *a)
{
    for (int i = 0; i < n; i++) // { dg-missed "-fsanitize|-ftrapv|counts branches" }
        a[i] *= 2;
}
