#pragma once

#include "tasks/class_match.h"
#include "tasks/meter.h"

namespace quantc::tasks {

/// Where the image of a feed's row lies in its input. A tensor is its own image.
data::Placement placement_in(const data::Feed& feed, size_t row);

/// Both tasks hold the score to measure at. `match` is needed only if the data has boxes.
std::unique_ptr<Meter> detection_meter(const Subject& model, const Subject& baseline,
                                       const data::Dataset& data, const ClassMatch& match);

}  // namespace quantc::tasks
