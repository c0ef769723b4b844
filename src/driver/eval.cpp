#include "quantc/eval.h"

#include <cmath>

#include "driver/runner.h"
#include "driver/scoreboard.h"
#include "support/progress.h"
#include "support/threads.h"

namespace quantc {
namespace {

void check_options(const EvalOptions& options) {
  if ((options.max_drop || options.min_sqnr) && options.baseline.empty())
    fail_usage("--max-drop and --min-sqnr need a --baseline to compare with");
  if (!std::isfinite(options.max_drop.value_or(0)) || !std::isfinite(options.min_sqnr.value_or(0)))
    fail_usage("--max-drop and --min-sqnr take finite numbers");
}

void check_output_suits(const EvalOptions& options, const Tensor& output) {
  if (class_count(output.type()) > 0) return;
  const std::string problem =
      fmt::format("the model's first output is {}, not class scores", to_string(output.type()));
  if (options.baseline.empty())
    fail_usage("{}; give --baseline to compare it with the float model", problem);
  if (options.max_drop)
    fail_usage("{}, so --max-drop has nothing to judge by; use --min-sqnr", problem);
}

void apply_gates(const EvalOptions& options, EvalResult& result) {
  constexpr double kRounding = 1e-9;
  if (options.max_drop) {
    const bool by_labels = result.top1 && result.baseline_top1;
    const double drop =
        by_labels ? *result.baseline_top1 - *result.top1 : 100 - result.agreement.value();
    if (drop > *options.max_drop + kRounding) {
      result.failed_gates.push_back(fmt::format("{} fell by {:.2f} points, more than --max-drop {}",
                                                by_labels ? "top-1" : "agreement", drop,
                                                *options.max_drop));
    }
  }
  if (options.min_sqnr && result.sqnr_db.value() < *options.min_sqnr) {
    result.failed_gates.push_back(fmt::format("the SQNR is {:.1f} dB, less than --min-sqnr {}",
                                              *result.sqnr_db, *options.min_sqnr));
  }
}

}  // namespace

EvalResult eval(const EvalOptions& options) {
  const Stopwatch clock;
  check_options(options);
  const Dataset data = Dataset::open(options.data);
  if (!data.is_labelled() && options.baseline.empty()) {
    fail_usage(
        "{} has no labels, so there is nothing to measure; give class sub-folders, a list of `path "
        "label`, or --baseline",
        options.data.string());
  }
  Runner model(options.model, options.input, options.engine);
  std::optional<Runner> baseline;
  if (!options.baseline.empty()) {
    baseline.emplace(options.baseline, options.input, EngineOptions{"", options.engine.toolchain});
    if (model.inputs().metadata().empty())
      model.inputs().set_metadata(baseline->inputs().metadata());
  }

  Feeder feeder(data, model.inputs().format_for(data), thread_count());
  ProgressBar progress("evaluating", feeder.expected_samples());
  Scoreboard scores;
  while (const auto feed = feeder.next()) {
    const Tensors outputs = model.run(feed->inputs);
    check_output_suits(options, outputs[0]);
    scores.add(*feed, !data.holds_tensors(), outputs,
               baseline ? baseline->run(feed->inputs) : Tensors());
    progress.advance(feed->samples.size());
  }

  EvalResult result = scores.result();
  result.engine = model.engine();
  result.skipped = feeder.skipped();
  apply_gates(options, result);
  result.seconds = clock.seconds();
  return result;
}

}  // namespace quantc
