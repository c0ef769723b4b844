#pragma once

#include "quantize/analysis/judge.h"
#include "quantize/recovery/widening.h"

// How much time accuracy is worth.

namespace quantc::quantization {

/// With no more error, as a Score has it, a model needs no time spent on it. `leads` are a
/// classifier's; see leads_in().
double enough_error(const Score& now, std::vector<float> leads);

/// Takes those of the offers that the recipe lacks, in their order, while they pay, all its wide
/// tensors fit `time`, and its `error` is too large. Returns whether it took any.
bool spend_time(std::span<const WideningOffer> offers, double time, double error, double enough,
                Recipe& recipe);

}  // namespace quantc::quantization
