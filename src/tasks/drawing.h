#pragma once

#include "quantc/run.h"
#include "tasks/task.h"

namespace quantc::tasks {

/// A class for each pixel of a segmenter's output, which spans the model's input.
struct ClassMap {
  int64_t height = 0;
  int64_t width = 0;
  std::vector<int32_t> classes = {};
};

/// What a detector or a segmenter found in one image.
struct Finding {
  data::Placement placement;
  std::vector<Box> boxes = {};
  ClassMap map = {};
};

/// The image, at any size, with the boxes and their names and scores, or with the classes tinted
/// and named.
data::Image drawn(data::Image image, const Finding& finding, const Task& task);

}  // namespace quantc::tasks
