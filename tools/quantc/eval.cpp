#include "quantc/eval.h"

#include <memory>

#include "command.h"
#include "shared_flags.h"

namespace quantc::cli {
namespace {

Action declare_eval(Flags& flags) {
  const auto options = std::make_shared<EvalOptions>();
  flags.text("model", "MODEL", "An .onnx file or a compiled .so", options->model, Need::kRequired);
  flags.text("--data", "DATA",
             "A folder of images or .npy tensors, a list of `path label`, or a .rec, COCO .json or "
             "Ultralytics .yaml file",
             options->data, Need::kRequired);
  flags.text("--baseline", "FLOAT.onnx", "The model to compare with", options->baseline);
  declare_data_flags(flags, options->input.data, options->labels);
  declare_gate_flags(flags, options->max_drop, options->min_sqnr, options->record);
  flags.on_switch("--per-layer",
                  "List each layer's error against the baseline, the costliest first",
                  [options] { options->per_layer = true; });
  declare_engine_flags(flags, options->engine);
  declare_input_flags(flags, options->input);
  return [options] {
    const EvalResult result = eval(*options);
    return Outcome::of(result, result.failed_gates.empty());
  };
}

}  // namespace

Command eval_command() {
  return {"eval", "Measure accuracy, alone or against a baseline",
          "quantc eval resnet50.int8.onnx --data val.txt --baseline resnet50.onnx", declare_eval};
}

}  // namespace quantc::cli
