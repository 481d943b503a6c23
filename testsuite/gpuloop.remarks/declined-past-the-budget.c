// A function whose analysis would take too long is given up, and the next one starts afresh.
// { dg-levels -O1 }

#define TEN(...) FIVE(__VA_ARGS__ __VA_ARGS__)
#define FIVE(...) __VA_ARGS__ __VA_ARGS__ __VA_ARGS__ __VA_ARGS__ __VA_ARGS__

__attribute__((noinline)) static int mix(const int *a, int x)
{
    TEN(TEN(TEN(x = x * 3 + a[x & 7];)))
    return x;
}

void endless(int n, int *a, int *b)
{
    int x = 0;
    TEN(TEN(for (int i = 0; i < n; i++) x = mix(a, x);))
    for (int i = 0; i < n; i++) // { dg-missed "budget for analysis" }
        b[i] = x;
}

void short_one(int n, int *b)
{
    for (int i = 0; i < n; i++) // { dg-optimized "grid loop" }
        b[i] = i;
}

void long_chain_of_choices(int n, const int *wanted, const char *from, char *to)
{
    for (int i = 0; i < n; i++) { // { dg-missed "host loop" }
        TEN(TEN(if (*wanted++) *to++ = *from++; else *to++ = 0;))
    }
}
