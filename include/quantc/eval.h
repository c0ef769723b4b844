#pragma once

#include "quantc/options.h"
#include "quantc/summary.h"

namespace quantc {

struct EvalOptions {
  std::filesystem::path model;  ///< An ONNX file or a compiled library.
  std::filesystem::path data;
  std::filesystem::path baseline;  ///< Gets the same inputs, and runs in its default engine.
  std::optional<double> max_drop;  ///< In points of top-1; without labels, of agreement.
  std::optional<double> min_sqnr;  ///< In dB.
  InputOptions input;
  EngineOptions engine;
};

/// Shares are in percent. A figure is absent if it needs labels, a baseline or class scores.
struct EvalResult {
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
};

EvalResult eval(const EvalOptions& options);

std::string to_text(const EvalResult& result);
std::string to_json(const EvalResult& result);

}  // namespace quantc
