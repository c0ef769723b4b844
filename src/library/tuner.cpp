#include "library/tuner.h"

#include <fcntl.h>

#include <algorithm>

#include "codegen/plan/plan.h"
#include "data/tensors/random_tensor.h"
#include "library/native_engine.h"
#include "support/files.h"
#include "support/log.h"
#include "support/text.h"
#include "support/threads.h"
#include "target/devices.h"

namespace quantc::library {
namespace {

using Winners = TuningLog::Winners;

Winners kernels_in(const Graph& graph, const target::Target& target,
                   const codegen::Choices& choices) {
  Winners chosen;
  for (const codegen::Step& step :
       codegen::plan(graph, *codegen::backend_for(target), choices).steps) {
    if (step.choice) chosen[step.choice->shape] = step.choice->kernel.name();
  }
  return chosen;
}

/// By shape, the other library's time over the usual one's. Layers are timed within the whole
/// model, where the caches are as in use, and the two take turns, so that a drift touches both.
std::map<std::string, double> relative_times(NativeEngine& usual, NativeEngine& other,
                                             const Tensors& inputs) {
  constexpr size_t kRounds = 7;
  constexpr int kRuns = 5;
  const auto times_of = [&](NativeEngine& engine) {
    std::map<std::string, double> times;
    for (const LayerTime& layer : engine.profile(inputs, kRuns).layers)
      times[layer.shape] += layer.median_ms + 1e-6;  // a coarse clock may give 0
    return times;
  };
  std::map<std::string, std::vector<double>> ratios;
  for (size_t round = 0; round < kRounds; ++round) {
    const auto before = times_of(usual);
    for (const auto& [shape, time] : times_of(other))
      ratios[shape].push_back(time / before.at(shape));
  }
  std::map<std::string, double> medians;
  for (auto& [shape, values] : ratios) {
    std::ranges::sort(values);
    medians[shape] = values[kRounds / 2];
  }
  return medians;
}

/// For a target that cannot run here: the log's one processor that it was tuned on.
std::string processor_elsewhere(const TuningLog& log, const target::Target& target) {
  std::vector<std::string> names;
  for (const auto& entry : log.processors) {
    const auto is_logged = [&](const target::Target& variant) {
      return entry.second.contains(variant.name);
    };
    if (std::ranges::any_of(target.compiled(), is_logged)) names.push_back(entry.first);
  }
  if (names.size() > 1) {
    fail_usage(
        "--tuning-log has {} for several processors ({}); keep only the one that you ship to",
        target.name, quote_all(names));
  }
  return names.empty() ? target::processor_name() : names[0];
}

/// Each trial is a library in which every layer that is not `known` takes its next candidate.
Winners time_candidates(const Graph& graph, const target::Target& target,
                        const Toolchain& toolchain, const Winners& known) {
  constexpr double kClearGain = 0.97;
  Winners usual = kernels_in(graph, target, {known});
  if (std::ranges::all_of(usual, [&](const auto& layer) { return known.contains(layer.first); }))
    return usual;
  const auto load = [&](size_t trial) {
    const LibrarySettings settings{.target = target,
                                   .toolchain = toolchain,
                                   .choices = {{target.name, {known, trial}}},
                                   .use_cache = false};
    return NativeEngine::load(build_library(graph, settings), thread_count(), target.device());
  };
  const auto baseline = load(0);
  const Tensors inputs =
      data::with_valid_indices(data::random_tensors(usual_inputs(graph)),
                               [&](const Tensors& tried) { baseline->run(tried); });
  Winners winners = usual;
  std::map<std::string, double> best;
  for (size_t trial = 1, trials = count_trials(graph, target, known); trial < trials; ++trial) {
    const Winners tried = kernels_in(graph, target, {known, trial});
    log_info("tuning: candidate {} of each layer", trial + 1);
    const auto ratios = relative_times(*baseline, *load(trial), inputs);
    for (const auto& [shape, kernel] : tried) {
      double& record = best.try_emplace(shape, kClearGain).first->second;
      if (kernel == usual.at(shape)) continue;
      log_debug("{}: {} takes {:.2f} times as long", shape, kernel, ratios.at(shape));
      if (ratios.at(shape) >= record) continue;
      record = ratios.at(shape);
      winners[shape] = kernel;
    }
  }
  const auto changed = std::ranges::count_if(
      winners, [&](const auto& layer) { return usual.at(layer.first) != layer.second; });
  log_info("tuning found a faster kernel for {} of {}", changed,
           counted(winners.size(), "layer shape"));
  return winners;
}

/// Drops, with a warning, the log's kernels that the model's layers do not have. Returns how many
/// of the layers have one.
size_t keep_usable(const Graph& graph, const target::Target& target, const fs::path& log_path,
                   Winners& winners) {
  if (winners.empty()) return 0;
  size_t used = 0;
  for (const auto& [shape, kernel] : kernels_in(graph, target, {winners})) {
    const auto logged = winners.find(shape);
    if (logged == winners.end()) continue;
    if (logged->second == kernel) {
      ++used;
      continue;
    }
    log_warning("{}: {} is no kernel for the layer {}, so it is ignored; --tune replaces it",
                log_path.string(), quote(logged->second), quote(shape));
    winners.erase(logged);
  }
  return used;
}

}  // namespace

size_t count_trials(const Graph& graph, const target::Target& target, const Winners& known) {
  const Winners usual = kernels_in(graph, target, {known});
  size_t trials = 1;
  while (kernels_in(graph, target, {known, trials}) != usual) ++trials;
  return trials;
}

Tuner::Tuner(const target::Target& target, bool times_layers, fs::path log_path)
    : times_layers_(times_layers), log_path_(std::move(log_path)) {
  if (times_layers_) target.name_here();
  if (times_layers_ && target.chosen_here() == nullptr)
    fail_usage("--tune times layers on this processor, which cannot run --target {}", target.name);
  if (log_path_.empty()) return;
  if (times_layers_) {
    check_output_path(log_path_);
  } else if (!fs::exists(log_path_)) {
    fail_input("{}: there is no such tuning log; add --tune to make it", log_path_.string());
  }
  read_log();
}

TuningLog Tuner::read_log() const {
  return !log_path_.empty() && fs::exists(log_path_) ? TuningLog::read(log_path_) : TuningLog();
}

LibrarySettings Tuner::tuned(const Graph& graph, LibrarySettings settings) const {
  if (!times_layers_ && log_path_.empty()) return settings;
  TuningLog stored = read_log();
  const std::string processor = settings.target.runs_here()
                                    ? settings.target.name_here()
                                    : processor_elsewhere(stored, settings.target);
  TuningLog::Targets& logged = stored.processors[processor];
  size_t used = 0;
  for (const target::Target& variant : settings.target.compiled()) {
    Winners& winners = settings.choices[variant.name].winners = logged[variant.name];
    used += keep_usable(graph, variant, log_path_, winners);
  }
  if (!times_layers_) {
    if (used == 0) {
      log_warning(
          "{}: it has none of this model's layers for {} on this processor ({}), so the "
          "usual kernels apply; add --tune to time them",
          log_path_.string(), settings.target.name, printable(processor));
    }
    return settings;
  }
  const target::Target& target = *settings.target.chosen_here();
  Winners& winners = settings.choices[target.name].winners;
  winners = time_candidates(graph, target, settings.toolchain, winners);
  if (log_path_.empty()) return settings;
  // Another process may have added to it meanwhile. Writing replaces it, so its folder is locked.
  const fs::path folder = fs::absolute(log_path_).parent_path();
  fs::create_directories(folder);
  const FileLock lock(folder, O_RDONLY);
  TuningLog log = read_log();
  for (const auto& [shape, kernel] : winners)
    log.processors[processor][target.name][shape] = kernel;
  write_file(log_path_, log.to_json());
  return settings;
}

}  // namespace quantc::library
