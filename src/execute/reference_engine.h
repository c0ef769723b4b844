#pragma once

#include <memory>

#include "execute/engine.h"
#include "ir/graph.h"

namespace quantc::execute {

/// Runs a graph of known shapes node by node, as plainly as possible. On a realized graph it is
/// the oracle for every compiled library.
std::unique_ptr<Engine> make_reference_engine(Graph graph);

}  // namespace quantc::execute
