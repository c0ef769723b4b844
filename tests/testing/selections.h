#pragma once

#include "testing/onnx_text.h"

namespace quantc::testing {

/// A model that keeps those of `x`'s six rows whose `scores` are positive, and then treats them in
/// each of the ways that detectors' tails do. With `known` above 0, its second input is instead
/// that many rows' positions, so that their count does not depend on the data.
onnx::ModelProto selection_model(int known = 0);

/// With a positive score for each bit of `rows`.
Tensors selection_inputs(unsigned rows);

}  // namespace quantc::testing
