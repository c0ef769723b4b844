#pragma once

#include "quantc/options.h"
#include "quantc/summary.h"

namespace quantc {

/// Give either `images` or `tensors`.
struct RunOptions {
  std::filesystem::path model;  ///< An ONNX file or a compiled library.
  std::vector<std::filesystem::path> images;
  std::vector<std::string> tensors;  ///< Each "[NAME=]FILE" or "[NAME=]random".
  uint64_t seed = 0;                 ///< For random tensors.
  std::filesystem::path output_folder;
  int top = 5;
  std::filesystem::path labels;
  InputOptions input;
  EngineOptions engine;
  std::vector<std::string> expect;  ///< Each "[NAME=]FILE": what an output should be.
  std::optional<double> rtol;       ///< A value may be off by atol + rtol * |expected|.
  std::optional<double> atol;
  std::filesystem::path draw = {};  ///< A folder for pictures of the boxes or masks.
};

/// An output against what was expected of it.
struct Comparison {
  double max_difference = 0;  ///< Infinite where only one of the two is NaN.
  double mean_difference = 0;
  double identical_percent = 100;
  size_t outside_tolerance = 0;  ///< How many values are.
};

struct Prediction {
  size_t index = 0;
  std::string label;  ///< Empty without a labels file.
  float score = 0;    ///< As the model gives it.
  float probability = 0;
};

/// In the pixels of the original image, turned as EXIF says.
struct Box {
  float x0 = 0;
  float y0 = 0;
  float x1 = 0;
  float y1 = 0;
  float score = 0;
  size_t index = 0;
  std::string label = {};  ///< Empty if the class has no name.
};

/// A class that a segmenter found.
struct Segment {
  size_t index = 0;
  std::string label;
  double share_percent = 0;  ///< Of the pixels.
};

struct RunOutput {
  TensorInfo tensor;
  double min = 0;
  double max = 0;
  std::filesystem::path file;  ///< Empty if it was not written.
  std::optional<Comparison> comparison;
};

/// What one image, or the one set of tensors, gave.
struct RunAnswer {
  std::filesystem::path image;
  std::vector<Prediction> top;  ///< Empty unless the first output is one row of class scores.
  std::vector<RunOutput> outputs;
  std::optional<std::vector<Box>> boxes = {};  ///< A detector's, the best first.
  std::vector<Segment> segments = {};          ///< The largest first.
  std::vector<float> embedding = {};
  std::filesystem::path picture = {};  ///< If one was drawn.
};

struct RunResult {
  EngineInfo engine;
  std::vector<RunAnswer> answers;
  bool passed = true;  ///< No value is outside the tolerance of `expect`.
};

RunResult run(const RunOptions& options);

std::string to_text(const RunResult& result);
std::string to_json(const RunResult& result);

}  // namespace quantc
