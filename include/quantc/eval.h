#pragma once

#include "quantc/options.h"
#include "quantc/summary.h"

namespace quantc {

struct EvalOptions {
  std::filesystem::path model;  ///< An ONNX file or a compiled library.
  std::filesystem::path data;
  std::filesystem::path baseline;  ///< Gets the same inputs, and runs in its default engine.
  std::optional<double> max_drop;  ///< In points; see EvalResult::drop().
  std::optional<double> min_sqnr;  ///< In dB, of each output and slice.
  InputOptions input;
  EngineOptions engine;
  bool per_layer = false;
  std::filesystem::path record = {};  ///< A .csv or .md file that gets a row.
  std::filesystem::path labels = {};  ///< The names of the model's classes.
};

/// One class's top-1, AP or IoU, in percent.
struct ClassFigure {
  std::string name;
  double value = 0;
  std::optional<double> baseline = {};
};

/// The figure that a task is known by.
struct Metric {
  std::string key;   ///< As in JSON.
  std::string name;  ///< As in text.
  double value = 0;
  std::optional<double> baseline = {};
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

/// Shares are in percent. A figure is absent if it needs labels, a baseline or another task.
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

  std::string task = "none";
  std::optional<double> map = {};
  std::optional<double> map50 = {};
  std::optional<double> baseline_map = {};
  std::optional<double> baseline_map50 = {};
  std::optional<double> score = {};  ///< The least of the boxes that were measured.
  bool holds_score = false;          ///< The model itself gives no box with less.
  std::optional<double> miou = {};
  std::optional<double> baseline_miou = {};
  std::optional<double> cosine = {};  ///< A fraction, as is the next.
  std::optional<double> cosine_min = {};
  std::vector<ClassFigure> classes = {};

  /// Top-1, mAP or mIoU, if there were labels.
  std::optional<Metric> metric() const {
    if (top1) return Metric{"top1", "top-1", *top1, baseline_top1};
    if (map) return Metric{"map", "mAP", *map, baseline_map};
    return miou ? std::optional(Metric{"miou", "mIoU", *miou, baseline_miou}) : std::nullopt;
  }

  /// What --max-drop judges, in points: of that metric, or else of agreement or the cosine.
  std::optional<double> drop() const {
    if (const auto own = metric(); own && own->baseline) return *own->baseline - own->value;
    if (cosine) return 100 * (1 - *cosine);
    return agreement ? std::optional(100 - *agreement) : std::nullopt;
  }
};

EvalResult eval(const EvalOptions& options);

std::string to_text(const EvalResult& result);
std::string to_json(const EvalResult& result);

}  // namespace quantc
