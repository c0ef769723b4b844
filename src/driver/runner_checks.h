#pragma once

#include "driver/inputs.h"
#include "library/sources.h"

namespace quantc::driver {

/// The first few feeds of `data`, or else one of random values, with the reference's outputs.
std::vector<library::Check> runner_checks(const Graph& realized, const ModelInputs& inputs,
                                          const std::optional<data::Dataset>& data);

}  // namespace quantc::driver
