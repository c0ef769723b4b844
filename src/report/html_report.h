#pragma once

#include "quantc/quantize.h"
#include "quantize/analysis/rounded_tensors.h"

namespace quantc::report {

/// A sample whose top class is not the float model's.
struct ChangedSample {
  std::string path;
  std::string float_answer;
  std::string int8_answer;
  std::string label;  ///< May be empty, as may the picture.
  std::string png;
};

/// One on which boxes or masks differ.
struct DifferingSample {
  std::string path;
  std::string remark;
  std::string float_png = {};  ///< May be empty, as may the next.
  std::string int8_png = {};
};

struct Report {
  const QuantizeOptions& options;
  const QuantizeResult& result;
  std::vector<std::string> doubts = {};  ///< About the calibration data.
  size_t feeds = 0;                      ///< That layers and tensors were measured on.
  std::vector<LayerError> layers = {};   ///< The costliest first, and likewise the tensors.
  std::vector<quantization::RoundedTensor> tensors = {};
  std::vector<ChangedSample> changed = {};
  std::vector<DifferingSample> differing = {};  ///< The most first.
};

/// A report gets passed on, so it names no folder outside the working one: only the file, and the
/// folder that holds it if that may be its class.
std::filesystem::path shown_path(const std::filesystem::path& path, bool with_folder = false);

/// One page that needs no other file and runs no script.
std::string to_html(const Report& report);

}  // namespace quantc::report
