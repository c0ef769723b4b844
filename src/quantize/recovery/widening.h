#pragma once

#include "quantize/analysis/sensitivity.h"
#include "quantize/write/apply_recipe.h"

namespace quantc::quantization {

/// Tensors that share a scale, and what it would buy and cost to give them 16 bits.
struct WideningOffer {
  Ranges seen;       ///< Their extremes on the feeds, by their names in a recipe.
  double error = 0;  ///< The square that their rounding adds at the outputs, as a Score has it.
  double time = 0;   ///< As Prices has it.
};

/// For the tensors that have 8 bits and cost at most `most_time`; first what buys the most for its
/// time. `sensitivities` are those of the graph ahead of the recipe's rescaling. They only
/// apportion what is measured on `feeds`, where there are too many tensors to try each alone.
std::vector<WideningOffer> widening_offers(const Graph& graph, const Recipe& recipe,
                                           const Scheme& scheme, std::span<const Tensors> feeds,
                                           const Sensitivities& sensitivities, double most_time);

/// The same where nothing is known yet, whatever the time. Empty unless the scheme may widen.
std::vector<WideningOffer> all_widening_offers(const Graph& graph, const Recipe& recipe,
                                               const Scheme& scheme,
                                               std::span<const Tensors> feeds);

/// With room to spare, which 16 bits can afford.
ValueRange wide_range(ValueRange seen);
void widen(const WideningOffer& offer, Recipe& recipe);
void widen(std::span<const WideningOffer> offers, Recipe& recipe);

}  // namespace quantc::quantization
