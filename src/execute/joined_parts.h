#pragma once

#include "execute/sliced_noise.h"
#include "ir/graph.h"

namespace quantc::execute {

/// The few tensors that a graph joins into `output` along its last axis or axis 1, as boxes and
/// scores are. None if it is of one piece.
std::vector<Slice> joined_parts(const Value* output);

}  // namespace quantc::execute
