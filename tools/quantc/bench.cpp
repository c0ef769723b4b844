#include "quantc/bench.h"

#include <memory>

#include "command.h"
#include "shared_flags.h"

namespace quantc::cli {
namespace {

Action declare_bench(Flags& flags) {
  const auto options = std::make_shared<BenchOptions>();
  flags.texts("models", "MODEL", ".onnx files or compiled .so; the first is the baseline",
              options->models, Need::kRequired);
  flags.number<int>("--runs", "Timed runs of each (default 50)", options->runs);
  flags.number<int>("--warmup", "Untimed runs first (default 5)", options->warmup);
  flags.on_switch("--profile", "Also each layer's kernel, time, GMAC/s and share of the peak",
                  [options] { options->profile = true; });
  declare_engine_flags(flags, options->engine);
  declare_input_flags(flags, options->input);
  return [options] { return Outcome::of(bench(*options)); };
}

}  // namespace

Command bench_command() {
  return {"bench", "Time models in one interleaved run",
          "quantc bench resnet50.onnx libresnet50.so --threads 1", declare_bench};
}

}  // namespace quantc::cli
