#pragma once

#include "quantize/analysis/judge.h"
#include "quantize/analysis/layer_errors.h"
#include "quantize/calibrate/calibrate.h"

namespace quantc::quantization {

/// Scores the calibrated model. If an output is under the scheme's floor, it sends the costliest
/// layers back to float, whatever time that costs, unless only a wholly float model would do.
Score rescue_if_ruined(const Graph& graph, Calibration& calibration, const Scheme& scheme,
                       const CalibrationData& data);

/// The costliest layers that may go back to float, passing over any that would take those past half
/// of the multiply-adds: the result would hardly be an int8 model.
std::vector<MeasuredLayer> float_candidates(std::vector<MeasuredLayer> layers);

/// About the least count, up to `most`, that `is_enough`; 0 if none is. The last call that returns
/// true is for that count.
size_t fewest(size_t most, const std::function<bool(size_t)>& is_enough);

/// Looks for few of the ranked `layers` that are enough; the last call that returns true is for
/// those. The last that it needs may have been ranked far too low, so that one is then tried first.
bool has_enough_among(std::vector<MeasuredLayer> layers,
                      const std::function<bool(std::span<const MeasuredLayer>)>& is_enough);

}  // namespace quantc::quantization
