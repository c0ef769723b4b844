#pragma once

#include "quantc/options.h"
#include "quantc/summary.h"

namespace quantc {

struct EvalOptions {
  std::filesystem::path model;  ///< An ONNX file or a compiled library.
  std::filesystem::path data;
  std::filesystem::path baseline;  ///< Gets the same inputs, and runs in its default engine.
  std::optional<double> max_drop;  ///< In points of top-1; without labels, of agreement.
  std::optional<double> min_sqnr;  ///< In dB, of each output and slice.
  InputOptions input;
  EngineOptions engine;
  bool per_layer = false;
  std::filesystem::path record = {};  ///< A .csv or .md file that gets a row.
};

/// An output, or a slice of one, against the baseline's.
struct OutputError {
  std::string name;
  std::string slice;  ///< As NumPy spells it, such as "[:, :, 4:85]"; empty for the whole output.
  double sqnr_db = 0;
};

/// A sample whose top class is not the baseline's.
struct ChangedAnswer {
  std::filesystem::path sample;
  size_t baseline_class = 0;
  size_t own_class = 0;
  std::optional<size_t> label;
  std::optional<uint64_t> record = {};  ///< Where it starts, if `sample` is a RecordIO file.
};

/// Shares are in percent. A figure is absent if it needs labels, a baseline or class scores.
struct EvalResult {
  static constexpr size_t kMostChangedAnswers = 1000;

  EngineInfo engine;
  size_t samples = 0;
  size_t skipped = 0;
  std::optional<double> top1;
  std::optional<double> top5;
  std::optional<double> baseline_top1;
  std::optional<double> baseline_top5;
  std::optional<double> agreement;
  std::optional<double> sqnr_db;  ///< Of the worst output.
  std::vector<std::string> failed_gates;
  double seconds = 0;
  std::vector<OutputError> outputs;    ///< Each output, followed by its slices.
  std::vector<ChangedAnswer> changed;  ///< The first ones.
  std::vector<LayerError> layers;      ///< With `per_layer`; the costliest first.
  int label_shift = 0;  ///< 1 or -1, if the labels would fit far better with that added.

  /// What --max-drop judges, in points: of top-1 or, without labels, of agreement.
  std::optional<double> drop() const {
    if (top1 && baseline_top1) return *baseline_top1 - *top1;
    return agreement ? std::optional(100 - *agreement) : std::nullopt;
  }
};

EvalResult eval(const EvalOptions& options);

std::string to_text(const EvalResult& result);
std::string to_json(const EvalResult& result);

}  // namespace quantc
