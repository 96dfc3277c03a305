// For a batch that is to be made of plain GEMMs, which the code at `caller` would have called.
#pragma once

#include "runtime/blas/blas_product.h"
#include "runtime/blas/integer_width.h"

namespace gemmtune {

IntegerWidth widthOfPlainGemm(gemmtune_type type, const void* caller);

// Each product of the batch is served or passed on, as a call of ?gemm_ would be.
void multiplyOneByOne(const BlasProduct& product, const void* caller);

}  // namespace gemmtune
