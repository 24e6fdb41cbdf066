/* Finds the instruction sets that this processor and its operating system support. */
#include "kernels.h"

extern const Variant ibfcc_baseline_variant, ibfcc_avx2_variant, ibfcc_avx512_variant;

int ibfcc_variants(const Variant *found[3])
{
    int count = 0;
    found[count++] = &ibfcc_baseline_variant;
#ifdef __x86_64__
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return count;
    found[count++] = &ibfcc_avx2_variant;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
        found[count++] = &ibfcc_avx512_variant;
#endif
    return count;
}
