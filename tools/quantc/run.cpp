#include "quantc/run.h"

#include <memory>

#include "command.h"
#include "shared_flags.h"

namespace quantc::cli {
namespace {

Action declare_run(Flags& flags) {
  const auto options = std::make_shared<RunOptions>();
  flags.text("model", "MODEL", "An .onnx file or a compiled .so", options->model, Need::kRequired);
  flags.texts("images", "IMAGE", "Images, or folders of them", options->images);
  flags.texts("--input", "[NAME=]FILE|random", "Tensors (.npy, .npz or .pb) in place of images",
              options->tensors);
  flags.texts("--expect", "[NAME=]FILE", "Compare the outputs with these; exit 4 if they differ",
              options->expect);
  flags.number<double>("--rtol",
                       "The tolerance of --expect, as a share of each value (default 1e-3)",
                       options->rtol);
  flags.number<double>("--atol", "And in absolute terms (default 1e-5)", options->atol);
  flags.number<uint64_t>("--seed", "Of random inputs (default 0)", options->seed);
  flags.text("-o,--output", "DIR", "Write the outputs there, as output_0.npy, ...",
             options->output_folder);
  flags.text("--draw", "DIR", "Write each image there as a PNG, with its boxes or its mask",
             options->draw);
  flags.number<int>("--top", "How many classes to show (default 5)", options->top);
  flags.text("--labels", "FILE",
             "Class names: one to a line, a synset.txt, JSON, a Python dict or a YAML file",
             options->labels);
  declare_engine_flags(flags, options->engine);
  declare_input_flags(flags, options->input);
  return [options] {
    const RunResult result = run(*options);
    return Outcome::of(result, result.passed);
  };
}

}  // namespace

Command run_command() {
  return {"run", "Run a model on images or tensors",
          "quantc run libresnet50.so cat.jpg --labels classes.txt", declare_run};
}

}  // namespace quantc::cli
