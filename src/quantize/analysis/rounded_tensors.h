#pragma once

#include <span>

#include "ir/graph.h"
#include "quantize/scheme.h"

namespace quantc::quantization {

/// How the float model's values lie in a tensor's quantized range.
struct RoundedTensor {
  static constexpr size_t kBins = 64;

  std::string name;
  ValueRange covered;           ///< By the quantized values.
  ValueRange shown;             ///< By the bins, which take in the values and the quantized values.
  std::vector<int64_t> counts;  ///< Exact zeros are left out.
  int steps = UINT8_MAX;
  int64_t values = 0;
  int64_t clipped = 0;
};

/// For each activation that `quantized` rounds, from the float graph, rescaled alike, on `feeds`.
std::vector<RoundedTensor> describe_rounded_tensors(const Graph& rescaled, const Graph& quantized,
                                                    std::span<const Tensors> feeds);

}  // namespace quantc::quantization
