#pragma once

#include <span>

#include "ir/graph.h"
#include "quantize/scheme.h"

namespace quantc {

/// How the float model's values lie on a tensor's grid.
struct RoundedTensor {
  static constexpr size_t kBins = 64;

  std::string name;
  ValueRange covered;           ///< By the codes.
  ValueRange shown;             ///< By the bins, which take in the values and the codes.
  std::vector<int64_t> counts;  ///< Exact zeros are left out.
  int64_t values = 0;
  int64_t clipped = 0;
};

/// For each activation that `quantized` rounds, from the float graph, rescaled alike, on `feeds`.
std::vector<RoundedTensor> describe_rounded_tensors(const Graph& rescaled, const Graph& quantized,
                                                    std::span<const Tensors> feeds);

}  // namespace quantc
