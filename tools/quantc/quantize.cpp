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
  flags.heading("Accuracy");
  flags.text("--data", "DATA",
             "Measure the result on this; a gate first tries the costliest layers in float",
             options->data);
  declare_gate_flags(flags, options->max_drop, options->min_sqnr, options->record);
  flags.text("--report", "OUT.html", "Write a page that shows where the error comes from",
             options->report);
  flags.on_switch("--report-images", "Put photographs of the changed answers in the report",
                  [options] { options->report_images = true; });
  declare_data_flags(flags, options->input.data, options->labels);
  options->command = flags.arguments();
  options->command.insert(options->command.begin(), "quantc");
  declare_input_flags(flags, options->input);
  declare_toolchain_flags(flags, options->toolchain);
  flags.text("--lib", "OUT.so", "Also compile the result", options->lib);
  declare_library_flags(flags, options->name, options->image_input);
  return [options] {
    const QuantizeResult result = quantize(*options);
    return Outcome::of(result, result.passed());
  };
}

}  // namespace

Command quantize_command() {
  return {
      "quantize", "Turn a float model into a standard QDQ ONNX file",
      "quantc quantize resnet50.onnx --calib photos/ -o resnet50.int8.onnx --lib libresnet50.so",
      declare_quantize};
}

}  // namespace quantc::cli
