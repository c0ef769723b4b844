#pragma once

#include "quantize/analysis/judge.h"
#include "quantize/rescale/channels.h"

namespace quantc::quantization {

/// By tensor name, for each channel: the error at the model's outputs that noise of unit variance
/// on all its elements would cause.
using Sensitivities = std::map<std::string, std::vector<double>>;

/// An estimate, which takes all noise to be independent. It goes back through layers by their
/// squared weights, and through other nodes by what they do to noise on a few of `feeds`. The
/// first feed is the judge's first.
Sensitivities estimate_sensitivities(const Graph& model, const Channels& channels,
                                     const Judge& judge, std::span<const Tensors> feeds);

/// A weighted layer's part in its data's, from its result's.
std::vector<double> data_sensitivities(const Node& node, const std::vector<double>& result);

}  // namespace quantc::quantization
