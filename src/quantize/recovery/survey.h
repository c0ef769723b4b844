#pragma once

#include "quantize/analysis/sensitivity.h"
#include "quantize/annotate/annotate.h"
#include "quantize/calibrate/calibrate.h"
#include "quantize/recovery/channel_statistics.h"
#include "quantize/recovery/patch_moments.h"
#include "quantize/recovery/pixel_grid.h"

namespace quantc::quantization {

/// What the recovery steps know of the data, from one run of the float model over it.
struct Survey {
  // From the feeds that are fitted to.
  TensorSurvey tensors;
  std::map<std::string, std::unique_ptr<PatchMoments>> moments;  ///< By layer.
  std::map<std::string, PixelLevels> pixels;                     ///< Of the first rounded tensors.
  std::vector<Tensors> kept;                                     ///< The first of them.

  JudgedFeeds judged;           ///< Those that are kept, if there are too few feeds to spare one.
  TensorSurvey tensors_of_all;  ///< From both kinds of feed.
  std::vector<float> leads;     ///< Of a classifier's best score in each sample.
  size_t samples = 0;
  std::vector<std::string> doubts;
};

/// Watches `tensors` and the annotated layers. The graph must outlive the result.
Survey survey_data(const Graph& graph, const Annotation& annotation,
                   const std::vector<std::string>& tensors, const CalibrationData& data,
                   const Scheme& scheme);

}  // namespace quantc::quantization
