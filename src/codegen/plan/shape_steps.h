#pragma once

#include "codegen/plan/schedule.h"

namespace quantc::codegen {

/// Moves the steps whose results follow from constants and shapes to the front, and counts them.
void put_shape_steps_first(const Graph& graph, Schedule& schedule);

}  // namespace quantc::codegen
