#pragma once

#include "codegen/plan/choice.h"

namespace quantc::codegen {

/// Fuses the nodes of a realized graph, lays out its tensors, and picks a kernel
/// for each layer.
Schedule plan(const Graph& graph, const Backend& backend, const Choices& choices = {});

}  // namespace quantc::codegen
