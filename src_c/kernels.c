/* All the arithmetic, compiled once for each VARIANT (with its VECTOR_BYTES) and each REAL_BITS. */
#include "kernels.h"

#include "vector.h"

#include "reading.h"
#include "softmax.h"
#include "sums.h"

#include "bottleneck.h"

#define JOIN_(variant, bits) ibfcc_##variant##_##bits
#define JOIN(variant, bits) JOIN_(variant, bits)

const Kernels JOIN(VARIANT, REAL_BITS) = {
    scan_rows, pack_rows, slice_batches, gather_rows, soften_rows, spread_batches, revisit_rows,
    assign_rows, inform_columns, scatter_rows,
};

#if REAL_BITS == 64
extern const Kernels JOIN(VARIANT, 32);
const Variant JOIN(VARIANT, variant) = {
    VARIANT_NAME, VECTOR_BYTES, {&JOIN(VARIANT, 32), &JOIN(VARIANT, 64)},
};
#endif
