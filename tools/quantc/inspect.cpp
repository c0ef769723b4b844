#include "quantc/inspect.h"

#include <memory>

#include "command.h"
#include "shared_flags.h"
#include "target/target.h"

namespace quantc::cli {
namespace {

Action declare_inspect(Flags& flags) {
  const auto options = std::make_shared<InspectOptions>();
  flags.text("model", "MODEL.onnx", "A float or quantized model", options->model, Need::kRequired);
  flags.text("--after", "PASS",
             "Print the graph after import, simplify, fold-constant, fold-scale-axis, annotate, "
             "calibrate or realize, the steps after schedule, or the source after codegen",
             options->after);
  flags.text(
      "--target", "TARGET",
      "For --after schedule or codegen; with cuda, the summary counts launches (default: host)",
      options->target);
  flags.offer(target::target_names());
  declare_quantization_flags(flags, options->quantization);
  declare_input_flags(flags, options->input);
  return [options] { return Outcome::of(inspect(*options)); };
}

}  // namespace

Command inspect_command() {
  return {"inspect", "Summarize a model, or print it after any stage",
          "quantc inspect resnet50.int8.onnx --after realize", declare_inspect};
}

}  // namespace quantc::cli
