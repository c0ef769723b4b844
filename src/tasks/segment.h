#pragma once

#include "tasks/meter.h"

namespace quantc::tasks {

/// It gives a class, or scores that cannot be colours, for each pixel of its image.
bool is_surely_a_segmenter(const Ports& ports);
/// 0 unless it gives a score for each.
size_t segmented_classes(const Ports& ports);

/// Of one row of the first output's batch.
ClassMap class_map(const Tensors& inputs, const Tensors& outputs, size_t row);
/// What the finding's map holds within the image, the largest first.
std::vector<Segment> segments_in(const Finding& finding, const Task& task);

/// `ignored` is --ignore-class.
std::unique_ptr<Meter> segmentation_meter(Task task, const data::Dataset& data,
                                          std::optional<int> ignored);

}  // namespace quantc::tasks
