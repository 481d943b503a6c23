/* Prices European calls and puts by the Black-Scholes formula. Arguments: options. */
#include "bench.h"

#include <math.h>

struct option {
    double spot, strike, years;
};

static double normal_cdf(double x)
{
    return 0.5 * erfc(-x * M_SQRT1_2);
}

static void price(int n, const struct option *option, double rate, double volatility, double *call,
                  double *put)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        struct option o = option[i];
        double spread = volatility * sqrt(o.years);
        double d1 = (log(o.spot / o.strike) + rate * o.years) / spread + 0.5 * spread;
        double d2 = d1 - spread;
        double present = o.strike * exp(-rate * o.years);
        call[i] = o.spot * normal_cdf(d1) - present * normal_cdf(d2);
        put[i] = present * normal_cdf(-d2) - o.spot * normal_cdf(-d1);
    }
}

int main(int argc, char **argv)
{
    int n = bench_size(argc, argv, 1, 10000000);
    struct option *option = bench_allocate(n, sizeof *option);
    double *call = bench_allocate(n, sizeof *call);
    double *put = bench_allocate(n, sizeof *put);
    unsigned long long seed = 1;
    for (int i = 0; i < n; i++) {
        option[i].spot = bench_random(&seed, 50, 150);
        option[i].strike = bench_random(&seed, 50, 150);
        option[i].years = bench_random(&seed, 0.5, 5);
    }
    do {
        bench_start();
        price(n, option, 0.02, 0.3, call, put);
    } while (bench_repeat());
    bench_print_summary("call", call, n);
    bench_print_summary("put", put, n);
    free(option);
    free(call);
    free(put);
    return 0;
}
