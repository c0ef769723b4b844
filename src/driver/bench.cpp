#include "quantc/bench.h"

#include <thread>

#include "data/tensors/random_tensor.h"
#include "driver/limits.h"
#include "driver/runner.h"
#include "kernels/common/quantile.h"
#include "support/progress.h"
#include "support/threads.h"

namespace quantc {
namespace {

constexpr int kMostRounds = 10;
/// Long enough for the last contestant's idle threads to stop spinning.
constexpr std::chrono::milliseconds kPauseBetweenModels{50};

struct Contestant {
  driver::Runner runner;
  Tensors inputs;
  std::vector<double> milliseconds;

  double time_one_run() {
    const Stopwatch clock;
    runner.run(inputs);
    return 1e3 * clock.seconds();
  }
};

}  // namespace

BenchResult bench(const BenchOptions& options) {
  if (options.models.empty()) fail_usage("give at least one model to time");
  if (options.runs < 1 || options.warmup < 0)
    fail_usage("--runs must be at least 1, and --warmup at least 0");
  std::vector<Contestant> contestants;
  contestants.reserve(options.models.size());
  for (const std::filesystem::path& path : options.models)
    contestants.push_back({driver::Runner(path, options.input, options.engine), {}, {}});
  // A library that is fixed may race with one that is open.
  if (std::ranges::all_of(
          contestants, [](Contestant& one) { return one.runner.inputs().stray_dim().has_value(); }))
    contestants[0].runner.inputs().check_dims();
  for (Contestant& contestant : contestants) {
    const driver::ModelInputs& inputs = contestant.runner.inputs();
    for (const Shape& shape : contestant.runner.usual_shapes()) {
      const size_t index = contestant.inputs.size();
      contestant.inputs.push_back(
          data::random_tensor({inputs.signature()[index].type.dtype, shape}, index));
    }
    contestant.inputs = data::with_valid_indices(
        contestant.inputs, [&](const Tensors& tried) { contestant.runner.run(tried); });
    for (int i = 0; i <= options.warmup; ++i)
      contestant.time_one_run();  // the first builds the engine
  }

  const auto is_native = [](const Contestant& one) { return one.runner.engine().name == "native"; };
  if (options.profile && std::ranges::none_of(contestants, is_native))
    fail_usage(
        "--profile times the layers of native code; give a quantized model, a library or --engine "
        "native");

  const int rounds = contestants.size() > 1 ? std::min(options.runs, kMostRounds) : 1;
  ProgressBar progress("timing", contestants.size() * static_cast<size_t>(options.runs));
  for (int round = 0; round < rounds; ++round) {
    for (Contestant& contestant : contestants) {
      if (contestants.size() > 1) {
        std::this_thread::sleep_for(kPauseBetweenModels);
        contestant.time_one_run();  // takes the caches back
      }
      const int runs = kernels::part_of(options.runs, round, rounds).size();
      for (int i = 0; i < runs; ++i) contestant.milliseconds.push_back(contestant.time_one_run());
      progress.advance(static_cast<size_t>(runs));
    }
  }

  BenchResult result{thread_count(), options.runs, {}};
  for (size_t i = 0; i < contestants.size(); ++i) {
    std::vector<double>& times = contestants[i].milliseconds;
    std::ranges::sort(times);
    Timing& timing = result.models.emplace_back(
        Timing{options.models[i], contestants[i].runner.engine(), kernels::quantile(times, 0.5),
               kernels::quantile(times, 0.9), times.front()});
    timing.speedup = result.models[0].median_ms / timing.median_ms;
    if (options.profile)
      timing.profile = contestants[i].runner.profile(contestants[i].inputs, options.runs);
    if (timing.profile) driver::add_limits(*timing.profile);
  }
  return result;
}

}  // namespace quantc
