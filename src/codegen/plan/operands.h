#pragma once

#include "codegen/plan/layouts.h"

namespace quantc::codegen {

std::string_view name_of(StepKind kind);

/// Of a node that is fused with no other.
StepKind kind_of(const Node& node);

/// Whether the node gives sizes that no kernel reads, and so needs no step.
bool is_only_a_setting(const Node& node);

/// Gives the step its inputs and outputs, in views that its kernel takes.
void place_operands(Step& step, Layouts& layouts);

}  // namespace quantc::codegen
