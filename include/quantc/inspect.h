#pragma once

#include "quantc/options.h"
#include "quantc/summary.h"

namespace quantc {

struct InspectOptions {
  std::filesystem::path model;
  std::string after;                 ///< A stage whose result to print.
  QuantizationOptions quantization;  ///< For the stages that quantize a float model.
  InputOptions input;
  std::string target = "host";
};

struct InspectResult {
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  std::map<std::string, size_t> operators;  ///< How many of each the file has.
  size_t weight_bytes = 0;
  bool quantized = false;
  std::string preprocess;                  ///< JSON, or empty.
  std::vector<TensorInfo> counted_inputs;  ///< The shapes at which `coverage` was counted.
  Coverage coverage;
  std::optional<std::string> ir;   ///< The text of the stage asked for.
  std::optional<size_t> launches;  ///< For a GPU: the kernels that one run starts.
};

InspectResult inspect(const InspectOptions& options);

std::string to_text(const InspectResult& result);
std::string to_json(const InspectResult& result);

}  // namespace quantc
