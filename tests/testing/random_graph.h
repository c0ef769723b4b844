#pragma once

#include "testing/graphs.h"

namespace quantc::testing {

/// Each seed makes one block of a network, so that RapidCheck can shrink a failure by dropping
/// some.
using Blocks = std::vector<uint32_t>;

/// Adds a float network with an input of its own, and returns its outputs. One `for_any_size`
/// computes the sizes that another has as constants.
Values add_random_network(Net& net, const Blocks& blocks, bool for_any_size = false);

}  // namespace quantc::testing
