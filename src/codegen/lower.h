#pragma once

#include "codegen/choices.h"
#include "codegen/plan.h"
#include "codegen/target.h"
#include "ir/graph.h"

namespace quantc {

/// Lays out a realized graph of known shapes, picks a kernel for each node, stores the weights and
/// plans the memory. None of these choices changes a bit of the result.
Plan lower(const Graph& graph, const Target& target, const Choices& choices = {},
           std::shared_ptr<Blob> blob = std::make_shared<Blob>());

}  // namespace quantc
