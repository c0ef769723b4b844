#pragma once

#include "quantc/options.h"
#include "quantc/summary.h"

namespace quantc {

struct CompileOptions {
  std::filesystem::path model;
  /// A .so, .a or .dll file, beside which NAME.h is written, or a folder for sources.
  std::filesystem::path output;
  std::string name = "model";  ///< The prefix of the C functions.
  InputOptions input;
  ToolchainOptions toolchain;
  std::filesystem::path runner = {};
  std::filesystem::path runner_data = {};
  /// "rgb" or "bgr": the library takes uint8 NHWC pixels in that order, and normalizes them itself.
  std::string image_input = {};
};

/// The bounds hold while the other axes have their usual sizes.
struct OpenAxisInfo {
  std::string name;
  int64_t usual;
  int64_t least;
  int64_t most;
};

struct CompileResult {
  std::filesystem::path library;
  std::filesystem::path header;
  size_t library_bytes = 0;
  std::string target;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  Coverage coverage;
  double seconds = 0;
  std::filesystem::path runner = {};
  /// The oldest versions that the library works with, such as "2.34"; empty if it needs none.
  std::string glibc = {};
  std::string glibcxx = {};
  std::vector<OpenAxisInfo> open_axes = {};   ///< The n-th is the cause of status 100 + n.
  std::filesystem::path import_library = {};  ///< Beside a DLL.
};

/// Turns a QDQ or float ONNX file into a native library.
CompileResult compile(const CompileOptions& options);

std::string to_text(const CompileResult& result);
std::string to_json(const CompileResult& result);

}  // namespace quantc
