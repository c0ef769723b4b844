#pragma once

#include "kernels/integer/matmul.h"
#include "kernels/integer/normalize.h"

namespace QUANTC_KERNELS {

inline constexpr int kMostMasks = 2;

struct MaskParams {
  enum Kind : int { kAbsent, kAdded, kFillsWhereTrue, kFillsWhereFalse } kind;
  float filler;
  Strides batch;
  int query_stride;  ///< 1 or 0.
  int key_stride;
};

/// A product, a softmax of its rows and a second product. The inputs are the queries, keys and
/// values, and then the masks.
struct AttentionParams {
  IntMatMulParams scores;  ///< Both factors adjoin along the depth.
  NormalizeParams softmax;
  IntMatMulParams mixture;
  MaskParams masks[kMostMasks];
};

}  // namespace QUANTC_KERNELS
