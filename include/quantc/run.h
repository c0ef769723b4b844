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
