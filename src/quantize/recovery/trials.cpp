#include "quantize/recovery/trials.h"

#include "quantize/analysis/prices.h"
#include "support/log.h"

namespace quantc::quantization {
namespace {

/// Scoring takes most of a large model's time.
size_t feeds_for_trials(const Graph& graph, const std::vector<Shape>& shapes,
                        const Scheme& scheme) {
  constexpr double kLargeCycles = 3e8;
  const Prices prices(Prepared(graph, shapes, {}, scheme), shapes, scheme);
  return JudgedFeeds::kMost / (prices.float_cycles() > kLargeCycles ? 2 : 1);
}

}  // namespace

Trials::Trials(const Graph& graph, const Survey& survey, const Scheme& scheme, size_t all_work)
    : graph_(graph),
      scheme_(scheme),
      shapes_(median_shapes(survey.kept)),
      feeds_(survey.judged.first(feeds_for_trials(graph, shapes_, scheme))),
      judge_(judge_for(graph, feeds_)),
      progress_("recovering", all_work, ProgressBar::kAlsoInLogs) {}

void Trials::attempt(Step step, const std::function<bool(Trial&)>& change, double least_gain,
                     size_t work) {
  if (!scheme_.allows(step)) return;
  begin(name_of(step), work);
  Trial next = best;
  if (!change(next) || prepare(next.recipe).missing_range(next.recipe.ranges)) return;
  next.score = score(next.recipe);
  const bool helps = next.score.overall > best.score.overall + least_gain;
  record(name_of(step), next.score.overall, helps);
  if (helps) best = std::move(next);
}

void Trials::record(std::string_view name, double score, bool kept) {
  log_debug("{}: {:.2f} dB on the held-back samples, {} (at {:.1f} s)", name, score,
            kept ? "kept" : "dropped", clock_.seconds());
  if (!steps.empty() && steps.back().name == name) {
    if (score <= steps.back().sqnr_db && (!kept || steps.back().kept)) return;
    steps.pop_back();
  }
  steps.push_back({std::string(name), score, kept});
}

bool Trials::has_kept(Step step) const {
  return std::ranges::any_of(
      steps, [&](const RecoveryStep& one) { return one.kept && one.name == name_of(step); });
}

}  // namespace quantc::quantization
