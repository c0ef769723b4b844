#pragma once

#include "quantize/annotate/annotate.h"
#include "quantize/calibrate/calibrate.h"

namespace quantc::quantization {

/// --calib-method auto. Starts from min-max ranges for `tensors`, tries each recovery step that the
/// scheme allows, and keeps it if the outputs get closer on samples held back from fitting.
Calibration calibrate_and_recover(const Graph& graph, const Annotation& annotation,
                                  const std::vector<std::string>& tensors,
                                  const CalibrationData& data, const Scheme& scheme);

}  // namespace quantc::quantization
