/* A vector of reals, with branch-free logarithms and exponential. */
#include <float.h>
#include <math.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

#if REAL_BITS == 32
typedef float real;
typedef uint32_t word;
enum { MANTISSA = 23, BIAS = 127, LOG_TERMS = 4, EXP_TERMS = 7, EXP_FLOOR = -40 };
#else
typedef double real;
typedef uint64_t word;
enum { MANTISSA = 52, BIAS = 1023, LOG_TERMS = 10, EXP_TERMS = 13, EXP_FLOOR = -300 };
#endif

typedef real vec __attribute__((vector_size(VECTOR_BYTES)));
typedef word bits __attribute__((vector_size(VECTOR_BYTES)));

enum { LANES = VECTOR_BYTES / sizeof(real) };

#define LN2 0.693147180559945309417
#define FRACTION (((word)1 << MANTISSA) - 1)
/* At this size the spacing of reals is 1, so their low bits are whole numbers. */
#define WHOLE ((real)((word)1 << MANTISSA))

/* Runs `step(count, ...)` with a constant count of 1 to GROUP vectors, which stay in registers. */
enum { GROUP = 4 };
#define WITH_COUNT(count, step, ...)                                                               \
    switch (count) {                                                                               \
    case 1: step(1, __VA_ARGS__); break;                                                           \
    case 2: step(2, __VA_ARGS__); break;                                                           \
    case 3: step(3, __VA_ARGS__); break;                                                           \
    default: step(GROUP, __VA_ARGS__);                                                             \
    }

INLINE vec splat(real value) { return value - (vec){0}; }

INLINE vec load(const real *from)
{
    vec value;
    memcpy(&value, from, sizeof value);
    return value;
}

INLINE void store(real *to, vec value) { memcpy(to, &value, sizeof value); }

INLINE void prefetch(int count, const real *from)
{
    for (int byte = 0; byte < count * VECTOR_BYTES; byte += 64)
        __builtin_prefetch((const char *)from + byte);
}

INLINE vec choose(bits where, vec yes, vec no)
{
    return (vec)((where & (bits)yes) | (~where & (bits)no));
}

/* C has no maximum of vectors, and compilers do not reliably find the instruction for one. */
#if defined(__x86_64__) && (VECTOR_BYTES == 16 || (VECTOR_BYTES == 32 && defined(__AVX__)) ||      \
                            defined(__AVX512F__))
#include <immintrin.h>
#if VECTOR_BYTES == 16
#define MAXIMUM(type) _mm_max_##type
#elif VECTOR_BYTES == 32
#define MAXIMUM(type) _mm256_max_##type
#else
#define MAXIMUM(type) _mm512_max_##type
#endif
#if REAL_BITS == 32
INLINE vec larger(vec a, vec b) { return MAXIMUM(ps)(a, b); }
#else
INLINE vec larger(vec a, vec b) { return MAXIMUM(pd)(a, b); }
#endif
#else
INLINE vec larger(vec a, vec b) { return choose((bits)(a > b), a, b); }
#endif

/* fmin and fmax are calls into the C library. */
INLINE double clip(double value, double low, double high)
{
    return value < low ? low : value > high ? high : value;
}

INLINE vec magnitude(vec value) { return (vec)((bits)value & ~(bits)splat(-0.0)); }

INLINE bits lane_numbers(void)
{
    bits numbers = {0};
    for (int lane = 0; lane < LANES; lane++)
        numbers[lane] = lane;
    return numbers;
}

/* Swaps each lane with the one whose number differs in the bit `distance`. */
INLINE vec swap_lanes(vec value, int distance)
{
#ifdef __clang__
    vec swapped = value;
    for (int lane = 0; lane < LANES; lane++)
        swapped[lane] = value[lane ^ distance];
    return swapped;
#else
    return __builtin_shuffle(value, lane_numbers() ^ (word)distance);
#endif
}

INLINE real lane_sum(vec value)
{
#pragma GCC unroll 4
    for (int distance = LANES / 2; distance; distance /= 2)
        value += swap_lanes(value, distance);
    return value[0];
}

INLINE real lane_max(vec value)
{
#pragma GCC unroll 4
    for (int distance = LANES / 2; distance; distance /= 2)
        value = larger(value, swap_lanes(value, distance));
    return value[0];
}

/* ln y, to within 3 eps max(1, |ln y|). At 0 it is finite, so that 0 ln 0 = 0.
 * With y = 2^e m and m near 1, ln m = 2 atanh((m - 1) / (m + 1)), whose series is quick. */
INLINE vec logarithm(vec y)
{
    const bits root_half = (bits)splat(0.70710678118654752);
    bits shifted = (bits)y + ((bits)splat(1) - root_half);
    vec exponent = (vec)((shifted >> MANTISSA) | (bits)splat(WHOLE)) - (WHOLE + BIAS);
    vec m = (vec)((shifted & FRACTION) + root_half);
    vec ratio = (m - 1) / (m + 1), square = ratio * ratio;
    vec series = splat(2.0 / (2 * LOG_TERMS - 1));
#pragma GCC unroll 16
    for (int term = LOG_TERMS - 2; term >= 0; term--)
        series = series * square + (real)(2.0 / (2 * term + 1));
    return ratio * series + exponent * (real)LN2;
}

/* ln y = ROUGH_SCALE * rough_logarithm(y) + ROUGH_SHIFT, to within 0.004 for floats: their bits,
 * read as an integer, are a piecewise linear log2, and a parabola in the mantissa corrects it.
 * Doubles are for data that needs precision, and get the full logarithm. */
#if REAL_BITS == 32
#define ROUGH_SCALE ((real)(LN2 / WHOLE))
#define ROUGH_SHIFT ((real)(LN2 * (-BIAS - 0.674877589)))
INLINE vec rough_logarithm(vec y)
{
    typedef int32_t integers __attribute__((vector_size(VECTOR_BYTES)));
    vec m = (vec)(((bits)y & FRACTION) | (bits)splat(1));
    vec slope = m * (real)(-0.3448484342 * WHOLE) + (real)(1.024665783 * WHOLE);
    return m * slope + __builtin_convertvector((integers)y, vec);
}
#else
#define ROUGH_SCALE 1.0
#define ROUGH_SHIFT 0.0
#define rough_logarithm logarithm
#endif

/* e^x for x <= 0, to within 3 eps; 0 below EXP_FLOOR, so that no later product is subnormal. */
INLINE vec exponential(vec x)
{
    bits large_enough = (bits)(x > (real)EXP_FLOOR);
    x = larger(x, splat(EXP_FLOOR));
    vec rounded = x * (real)(1 / LN2) + (real)(1.5 * WHOLE), power = rounded - (real)(1.5 * WHOLE);
    vec rest = x - power * (real)0.693359375 + power * (real)2.121944400546905827679e-4;
    real coefficient = 1;
#pragma GCC unroll 16
    for (int term = 2; term <= EXP_TERMS; term++)
        coefficient /= term;
    vec series = splat(coefficient);
#pragma GCC unroll 16
    for (int term = EXP_TERMS; term > 1; term--)
        series = series * rest + (coefficient *= term);
    series = series * rest + 1;
    return (vec)(((bits)series + ((bits)rounded << MANTISSA)) & large_enough);
}
