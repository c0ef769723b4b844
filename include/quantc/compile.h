#pragma once

#include "quantc/options.h"
#include "quantc/summary.h"

namespace quantc {

struct CompileOptions {
  std::filesystem::path model;
  std::filesystem::path output;  ///< A .so file. NAME.h is written beside it.
  std::string name = "model";    ///< The prefix of the C functions.
  InputOptions input;
  ToolchainOptions toolchain;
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
};

/// Turns a QDQ or float ONNX file into a shared library.
CompileResult compile(const CompileOptions& options);

std::string to_text(const CompileResult& result);
std::string to_json(const CompileResult& result);

}  // namespace quantc
