#pragma once

#include "driver/runner.h"
#include "execute/sliced_noise.h"

namespace quantc::driver {

/// For each of the model's outputs: the parts that it is joined from or, if it is of one piece, the
/// runs of unlike size in its answers to seeded inputs of the types of `like`. No data changes
/// them.
std::vector<std::vector<execute::Slice>> output_slices(Runner& model, const Tensors& like);

}  // namespace quantc::driver
