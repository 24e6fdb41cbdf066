/* Finds the instruction sets that this processor and its operating system support. */
#include "kernels.h"

extern const Variant ibfcc_baseline_variant, ibfcc_avx2_variant, ibfcc_avx512_variant;

#ifdef __x86_64__
/* __builtin_cpu_supports would need a run-time library that Clang does not link on Windows. */
#include <cpuid.h>

/* The registers that the operating system keeps when it switches threads. */
enum { SAVES_AVX = 0x06, SAVES_AVX512 = 0xE6 };

static int has_all(unsigned flags, unsigned wanted) { return (flags & wanted) == wanted; }

int ibfcc_variants(const Variant *found[3])
{
    unsigned a, b, c, d, saved;
    found[0] = &ibfcc_baseline_variant;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA))
        return 1;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!has_all(saved, SAVES_AVX) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(b & bit_AVX2))
        return 1;
    found[1] = &ibfcc_avx2_variant;
    if (!has_all(saved, SAVES_AVX512) ||
        !has_all(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512VL | bit_AVX512BW))
        return 2;
    found[2] = &ibfcc_avx512_variant;
    return 3;
}
#else
int ibfcc_variants(const Variant *found[3])
{
    found[0] = &ibfcc_baseline_variant;
    return 1;
}
#endif
