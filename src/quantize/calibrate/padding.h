#pragma once

#include "quantize/calibrate/calibrate.h"

namespace quantc::quantization {

/// If the model has an attention mask, makes the data's feeds end where their padding begins. What
/// a model computes there is no result, and should set no range. Padding that must stay, as at a
/// fixed length, gets copies of the real positions' inputs.
void cut_off_padding(const Graph& graph, CalibrationData& data);

}  // namespace quantc::quantization
