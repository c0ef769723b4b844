#pragma once

#include "quantc/compile.h"
#include "quantc/eval.h"

namespace quantc {

struct QuantizeOptions {
  std::filesystem::path model;
  std::filesystem::path output;
  QuantizationOptions quantization;
  InputOptions input;

  std::filesystem::path lib;  ///< If given, the result is compiled too.
  std::string name = "model";
  ToolchainOptions toolchain;

  std::filesystem::path data;  ///< If given, the result is measured on it, as eval() would.
  std::optional<double> max_drop;
  std::optional<double> min_sqnr;  ///< Without `data`, it judges calibration samples.
  std::filesystem::path report;
  std::filesystem::path labels;       ///< The names of the classes, which the model stores.
  std::vector<std::string> command;   ///< That the report gives to repeat the run.
  std::filesystem::path record = {};  ///< As eval() has it.
  std::string image_input = {};       ///< As compile() has it.
  bool report_images = false;         ///< The report shows photographs.
};

struct QuantizeResult {
  std::filesystem::path output;
  size_t model_bytes = 0;
  size_t output_bytes = 0;
  std::string calib_method;
  size_t calib_samples = 0;
  bool from_cache = false;
  std::string preprocess;  ///< JSON; empty if the model is not fed images.
  Coverage coverage;
  std::optional<CompileResult> library;
  double seconds = 0;
  std::vector<RecoveryStep> recovery;  ///< Its first entry is the min-max start.
  std::optional<EvalResult> evaluation;
  std::filesystem::path report;
  /// Against the float model, as `auto` measures it. Absent if no data was read.
  std::optional<double> sample_sqnr_db = {};
  bool is_scored_on_fitted_samples = false;
  std::string failed_floor = {};  ///< Why the score is too low, if it is.
  std::string task = {};          ///< JSON; empty if it is not known.

  /// If not, only the report was written.
  bool passed() const {
    return failed_floor.empty() && (!evaluation || evaluation->failed_gates.empty());
  }
};

/// Turns a float ONNX file into a standard QDQ one. Outputs appear together, or not at all.
QuantizeResult quantize(const QuantizeOptions& options);

std::string to_text(const QuantizeResult& result);
std::string to_json(const QuantizeResult& result);

}  // namespace quantc
