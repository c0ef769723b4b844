#pragma once

#include "codegen/library_sources.h"
#include "driver/inputs.h"

namespace quantc {

/// The first few feeds of `data`, or else one of random values, with the reference's outputs.
std::vector<Check> runner_checks(const Graph& realized, const ModelInputs& inputs,
                                 const std::optional<Dataset>& data);

}  // namespace quantc
