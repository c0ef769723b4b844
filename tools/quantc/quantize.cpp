#include "quantc/quantize.h"

#include <memory>

#include "command.h"
#include "shared_flags.h"

namespace quantc::cli {
namespace {

Action declare_quantize(Flags& flags) {
  const auto options = std::make_shared<QuantizeOptions>();
  flags.text("model", "MODEL.onnx", "The float model", options->model, Need::kRequired);
  flags.text("-o,--output", "OUT.onnx", "The QDQ file to write", options->output, Need::kRequired);
  declare_quantization_flags(flags, options->quantization);
  declare_input_flags(flags, options->input);
  declare_toolchain_flags(flags, options->toolchain);
  flags.text("--lib", "OUT.so", "Also compile the result", options->lib);
  flags.text("--name", "NAME", "The prefix of the library's functions (default: model)",
             options->name);
  return [options] { return Outcome::of(quantize(*options)); };
}

}  // namespace

Command quantize_command() {
  return {
      "quantize", "Turn a float model into a standard QDQ ONNX file",
      "quantc quantize resnet50.onnx --calib photos/ -o resnet50.int8.onnx --lib libresnet50.so",
      declare_quantize};
}

}  // namespace quantc::cli
