#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

// Options that several commands share. Each is named after its command-line flag and takes the
// same words; docs/commands.md describes them. An empty string means "not given".

namespace quantc {

/// Refines the preset, or else the model's `quantc.preprocess` metadata.
struct PreprocessOptions {
  std::string preset;
  std::optional<int> resize;
  std::vector<int> crop;  ///< A side, or height and width.
  std::string fit;
  std::string interpolation;
  std::optional<double> scale;
  std::vector<double> mean;
  std::vector<double> std;
  std::string channel_order;
  std::string layout;
  std::string depth = {};

  bool operator==(const PreprocessOptions&) const = default;
};

/// Of an axis that stays open. What is absent comes from the model.
struct DimOptions {
  std::optional<int64_t> usual = {};
  std::optional<int64_t> least = {};
  std::optional<int64_t> most = {};
};

/// What a model's outputs mean. What is absent comes from its `quantc.task` metadata, or else from
/// the outputs themselves.
struct TaskOptions {
  std::string task = {};
  std::string head = {};
  std::optional<double> score = {};
  std::optional<double> iou = {};
  std::optional<int> max_boxes = {};
  std::string pool = {};
  bool boxes = false;  ///< Append a detector's decoding and suppression.
};

/// What goes with a data set.
struct DataOptions {
  std::filesystem::path images = {};  ///< Those of a COCO file.
  std::filesystem::path masks = {};
  std::optional<int> ignore_class = {};
};

/// How to read and feed a model.
struct InputOptions {
  std::optional<int64_t> batch;
  /// By input name. An empty name stands for a model's only input.
  std::map<std::string, std::vector<int64_t>> shapes;
  PreprocessOptions preprocess;
  /// The file that these options came from, if any. No output may replace it.
  std::filesystem::path config = {};
  /// By the axis's name, or else INPUT.AXIS.
  std::map<std::string, DimOptions> dims = {};
  std::vector<std::string> outputs = {};  ///< Tensors at which to end the graph.
  TaskOptions task = {};
  DataOptions data = {};
};

struct ToolchainOptions {
  std::string target = "host";
  std::string cxx;  ///< Otherwise $CXX, or a g++ or clang++ for the target.
  bool tune = false;
  std::filesystem::path tuning_log = {};
  std::filesystem::path sysroot = {};
  std::string cuda_arch = {};  ///< As in "87" or "80,90".
  std::optional<int> device = {};
  std::string os = {};  ///< "linux" or "windows"; by default, as the library's name says.
};

/// How to run a model.
struct EngineOptions {
  std::string engine;
  ToolchainOptions toolchain;
};

/// How to quantize. What is not given comes from `scheme`, and then from the defaults.
struct QuantizationOptions {
  std::filesystem::path calib;
  std::filesystem::path calib_cache;
  int calib_samples = 256;
  uint64_t seed = 0;
  std::string calib_method;
  std::optional<double> global_scale;

  std::string scheme;
  std::string activations;
  std::string weights;
  std::string weight_scale;
  bool power_of_2 = false;
  bool float_outputs = true;
  std::vector<std::string> keep_float;
  bool dynamic = false;

  std::vector<std::string> skip_recovery;
  std::optional<int> weight_bits;
  std::string for_runtime;            ///< --for
  std::optional<double> time_budget;  ///< In percent.
};

}  // namespace quantc
