#include "quantize/recovery/recover.h"

#include <cmath>

#include "quantize/analysis/prices.h"
#include "quantize/calibrate/joins.h"
#include "quantize/recovery/budget.h"
#include "quantize/recovery/steps.h"
#include "quantize/write/insert_qdq.h"
#include "support/log.h"
#include "support/progress.h"
#include "support/stopwatch.h"

namespace quantc::quantization {
namespace {

/// Float layers cost time and exactness, so they must buy more than other steps.
constexpr double kLeastGainForFloatDb = 3;
constexpr double kLeastGainForFactorsDb = 1;
constexpr size_t kLeastFeedsForFloat = 8;

/// It changes the file's opset.
constexpr double kLeastGainForWideningDb = 0.3;

/// The cautious one first; see search_ranges().
constexpr std::array kClippingCosts{16.0, 2.0, 0.5, 0.125, 0.03};

/// For the progress bar, in scorings of the model.
constexpr size_t kAttemptWork = 2;
constexpr size_t kWideningWork = 6;
constexpr size_t kNonSaturatingWork = 5;
constexpr size_t kAllWork = 12 * kAttemptWork + kWideningWork + kNonSaturatingWork;

/// Scoring takes most of a large model's time.
size_t feeds_for_trials(const Graph& graph, const std::vector<Shape>& shapes,
                        const Scheme& scheme) {
  constexpr double kLargeCycles = 3e8;
  const Prices prices(Prepared(graph, shapes, {}, scheme), shapes, scheme);
  return JudgedFeeds::kMost / (prices.float_cycles() > kLargeCycles ? 2 : 1);
}

/// A recipe, and what its ranges are made from.
struct Trial {
  Recipe recipe;
  std::optional<double> clipping_cost = {};
  Ranges exact_ranges = {};
  Score score = {};
};

class Recovery {
 public:
  Recovery(const Graph& graph, const Annotation& annotation, Survey survey, const Scheme& scheme)
      : graph_(graph),
        annotation_(annotation),
        scheme_(scheme),
        survey_(std::move(survey)),
        shapes_(median_shapes(survey_.kept)),
        trial_feeds_(survey_.judged.first(feeds_for_trials(graph, shapes_, scheme))),
        judge_(judge_for(graph, trial_feeds_)) {}

  Calibration run() && {
    for (const Point& point : annotation_.points) {
      if (point.is_wide) best_.recipe.wide.insert(point.value->name());
    }
    set_ranges(best_, survey_.tensors_of_all);
    best_.recipe.kept_float = Joins(graph_).unlike_ranges(best_.recipe.ranges);
    // With no feed to spare, the steps can only be judged on what they were fitted to. That is
    // worth it for a model that is otherwise lost.
    if (!annotation_.layers.empty() &&
        (survey_.judged.are_held_back || score(best_.recipe).worst < scheme_.least_sqnr_db)) {
      try_steps();
      cover_held_back_samples();
    }
    return {std::move(best_.recipe), survey_.samples, shapes_,
            std::move(steps_),       survey_.doubts,  std::move(survey_.judged)};
  }

 private:
  void try_steps() {
    progress_.begin("minmax", kAttemptWork);
    const ScaleLinks links(graph_, shapes_);
    sensitivities_ = estimate_sensitivities(graph_, links.channels(), judge_, survey_.judged.feeds);
    set_ranges(best_, survey_.tensors);
    best_.score = score(best_.recipe);
    record("minmax", best_.score.overall, true);

    attempt(Step::kRounding, [&](Trial& next) {
      next.recipe.layers = round_with_compensation(prepare(next.recipe), survey_, scheme_);
      return !next.recipe.layers.empty();
    });
    attempt(Step::kPixelGrid, [&](Trial& next) { return add_pixel_grids(next) && refit(next); });
    attempt(
        Step::kEqualization,
        [&](Trial& next) {
          return equalize_inputs(annotation_, survey_, next.exact_ranges, scheme_,
                                 next.recipe.rescaling) &&
                 refit(next);
        },
        kLeastGainForFactorsDb);
    for (const auto& [step, choose] : {std::pair{Step::kEqualization, &equalize_channels},
                                       {Step::kSmoothing, &smooth_normalized_channels}}) {
      attempt(step, [&, choose = choose](Trial& next) {
        const ScalingProblem problem{graph_,          annotation_,    links,
                                     survey_.tensors, sensitivities_, best_.recipe};
        return choose(problem, next.recipe.rescaling) && refit(next);
      });
    }
    review_rounding();
    clip_while_it_helps();
    widen_what_pays(links);
    make_weights_non_saturating();
    survey_.moments.clear();
    attempt(
        Step::kMixedPrecision, [&](Trial& next) { return add_float_layers(next); },
        kLeastGainForFloatDb);
    attempt(Step::kBiasCorrection, [&](Trial& next) {
      // With its gates spelled out, a bias would be in two layers.
      Scheme whole = scheme_;
      whole.runtime.needs_integer_gates = false;
      correct_biases(prepare(next.recipe), prepare(next.recipe).quantized(next.recipe, whole),
                     survey_, scheme_, next.recipe.layers);
      return true;
    });
  }

  /// Weights that were exact at first no longer are with channel scales, so those are always tried
  /// together with compensated rounding. If that did not help alone, it has yet to show that it
  /// does now.
  void review_rounding() {
    const auto step = std::ranges::find(steps_, name_of(Step::kRounding), &RecoveryStep::name);
    if (step == steps_.end() || step->kept || best_.recipe.layers.empty()) return;
    Trial plain = best_;
    plain.recipe.layers.clear();
    plain.score = score(plain.recipe);
    if (plain.score.overall >= best_.score.overall) {
      best_ = std::move(plain);
      return;
    }
    steps_.erase(step);
    record(name_of(Step::kRounding), best_.score.overall, true);
  }

  /// In flat parts of an image rounding errs one way too, and bolder clipping than the estimate
  /// suggests then pays. Each further step must gain clearly, as rare large values go unjudged.
  void clip_while_it_helps() {
    constexpr double kClearGainDb = 0.5;
    for (const double cost : kClippingCosts) {
      const double before = best_.score.overall;
      attempt(Step::kRangeSearch, [&](Trial& next) {
        next.clipping_cost = cost;
        set_ranges(next, survey_.tensors);
        return true;
      });
      if (cost != kClippingCosts.front() && best_.score.overall < before + kClearGainDb) return;
    }
  }

  void widen_what_pays(const ScaleLinks& links) {
    if (!scheme_.may_widen() || is_good_enough()) return;
    const std::set<std::string> before = best_.recipe.wide;
    attempt(
        Step::kWidening,
        [&](Trial& next) {
          const double time = scheme_.time_budget / 100;
          spend_time(widening_offers(graph_, next.recipe, scheme_, survey_.judged.feeds,
                                     sensitivities_, time),
                     time, best_.score.error(), enough_error(best_.score, survey_.leads),
                     next.recipe);
          set_ranges(next, survey_.tensors);
          return next.recipe.wide != before;
        },
        kLeastGainForWideningDb, kWideningWork);
    if (best_.recipe.wide == before || best_.recipe.rescaling.channel_scales.empty()) return;
    // Channel scales cost the weights precision, and 16 bits need none.
    attempt(Step::kWidening, [&](Trial& next) {
      next.recipe.rescaling.channel_scales.clear();
      const ScalingProblem problem{graph_,          annotation_,    links,
                                   survey_.tensors, sensitivities_, best_.recipe};
      if (has_kept(Step::kEqualization)) equalize_channels(problem, next.recipe.rescaling);
      if (has_kept(Step::kSmoothing)) smooth_normalized_channels(problem, next.recipe.rescaling);
      return refit(next);
    });
  }

  bool is_good_enough() const {
    return best_.score.error() <= enough_error(best_.score, survey_.leads);
  }

  bool has_kept(Step step) const {
    return std::ranges::any_of(
        steps_, [&](const RecoveryStep& one) { return one.kept && one.name == name_of(step); });
  }

  /// Their scales are coarser, which only compensated rounding makes up for.
  void make_weights_non_saturating() {
    if (!scheme_.runtime.is_quantc || scheme_.weight_bits != 8 ||
        !scheme_.allows(Step::kRounding) || !scheme_.allows(Step::kNonSaturating))
      return;
    progress_.begin(name_of(Step::kNonSaturating), kNonSaturatingWork);
    Trial next = best_;
    if (next.recipe.layers.empty()) refit(next);
    const NonSaturatingChoice choice(prepare(next.recipe), survey_, sensitivities_, scheme_,
                                     next.recipe.layers);
    if (choice.is_empty()) return;
    // New weights deal every activation's rounding anew, and that luck can move the score by more
    // than these may cost. So the weights are judged alone, for which fewer feeds will do.
    constexpr size_t kFeedsForWeights = 8;
    JudgedFeeds few = trial_feeds_.first(kFeedsForWeights);
    const Judge judge = judge_for(graph_, few);
    const auto weights_square = [&](const FittedLayers& layers) {
      next.recipe.layers = layers;
      Graph graph = quantized(next.recipe);
      keep_activations_float(graph);
      return score_of(std::move(graph), judge, few).squared_error();
    };
    weights_square_ = weights_square(best_.recipe.layers);
    const auto cheap = choice.affordable(best_.score.error(), [&](const FittedLayers& layers) {
      return weights_square(layers) - weights_square_;
    });
    if (cheap) next.recipe.layers = *cheap;
    next.score = score(next.recipe);
    record(name_of(Step::kNonSaturating), next.score.overall, cheap.has_value());
    if (cheap) best_ = std::move(next);
  }

  /// Once they have judged, these samples count for the ranges too. The biases were corrected for
  /// the scales as they are, so those change only if the samples were clipped to some harm.
  void cover_held_back_samples() {
    constexpr double kLeastHarmDb = 0.5;
    Trial wider = best_;
    set_ranges(wider, survey_.tensors_of_all);
    for (auto& [name, range] : wider.recipe.ranges)
      range = range.joined(best_.recipe.ranges.at(name));
    if (score(wider.recipe).overall > best_.score.overall + kLeastHarmDb) best_ = std::move(wider);
  }

  /// `change` returns false if the step has nothing to work on.
  void attempt(Step step, const std::function<bool(Trial&)>& change, double least_gain = 0,
               size_t work = kAttemptWork) {
    if (!scheme_.allows(step)) return;
    progress_.begin(name_of(step), work);
    Trial next = best_;
    if (!change(next) || prepare(next.recipe).missing_range(next.recipe.ranges)) return;
    next.score = score(next.recipe);
    const bool helps = next.score.overall > best_.score.overall + least_gain;
    record(name_of(step), next.score.overall, helps);
    if (helps) best_ = std::move(next);
  }

  /// A step that is tried twice is listed once, at its best.
  void record(std::string_view name, double score, bool kept) {
    log_debug("{}: {:.2f} dB on the held-back samples, {} (at {:.1f} s)", name, score,
              kept ? "kept" : "dropped", clock_.seconds());
    if (!steps_.empty() && steps_.back().name == name) {
      if (score <= steps_.back().sqnr_db && (!kept || steps_.back().kept)) return;
      steps_.pop_back();
    }
    steps_.push_back({std::string(name), score, kept});
  }

  bool add_pixel_grids(Trial& next) const {
    for (const Point& point : annotation_.points) {
      const std::string& name = point.value->name();
      const auto pixels = survey_.pixels.find(name);
      const auto qparams = pixels != survey_.pixels.end()
                               ? find_pixel_grid(point.value, pixels->second, scheme_)
                               : std::nullopt;
      if (!qparams) continue;
      next.exact_ranges[name] = qparams->range;
      if (qparams->shift) next.recipe.rescaling.shifts[name] = *qparams->shift;
    }
    return !next.exact_ranges.empty();
  }

  bool add_float_layers(Trial& next) const {
    if (!scheme_.runtime.is_quantc || survey_.judged.feeds.size() < kLeastFeedsForFloat ||
        scheme_.time_budget == 0 || is_good_enough())
      return false;
    // Beyond what 16 bits do, float only spares the weights.
    const bool has_16_bits = scheme_.may_widen() || scheme_.is_all_wide;
    if (has_16_bits &&
        weights_square_ < Score{best_.score.overall + kLeastGainForFloatDb}.squared_error())
      return false;
    auto layers =
        layers_worth_float(prepare(next.recipe), quantized(next.recipe), survey_, scheme_);
    const bool any = !layers.empty();
    next.recipe.kept_float.merge(layers);
    return any;
  }

  /// After a change to the rescaling, which ranges and rounded weights depend on.
  bool refit(Trial& next) const {
    set_ranges(next, survey_.tensors);
    if (!scheme_.allows(Step::kRounding)) return true;
    FittedLayers anew =
        round_with_compensation(prepare(next.recipe), survey_, scheme_, next.recipe.layers);
    next.recipe.layers = std::move(anew);
    return true;
  }

  void set_ranges(Trial& next, const TensorSurvey& tensors) const {
    next.recipe.ranges = search_ranges(tensors, prepare(next.recipe).rescaled, sensitivities_,
                                       next.clipping_cost, next.recipe.wide, scheme_);
    for (const auto& [name, range] : next.exact_ranges) next.recipe.ranges[name] = range;
  }

  Score score(const Recipe& recipe) const {
    return score_of(quantized(recipe), judge_, trial_feeds_);
  }
  Prepared prepare(const Recipe& recipe) const { return {graph_, shapes_, recipe, scheme_}; }
  Graph quantized(const Recipe& recipe) const { return prepare(recipe).quantized(recipe, scheme_); }

  const Graph& graph_;
  const Annotation& annotation_;
  const Scheme& scheme_;
  Survey survey_;
  std::vector<Shape> shapes_;
  JudgedFeeds trial_feeds_;
  Judge judge_;
  double weights_square_ = INFINITY;
  ProgressBar progress_{"recovering", kAllWork, ProgressBar::kAlsoInLogs};
  Sensitivities sensitivities_;
  Trial best_;
  std::vector<RecoveryStep> steps_;
  Stopwatch clock_;
};

}  // namespace

Calibration calibrate_and_recover(const Graph& graph, const Annotation& annotation,
                                  const std::vector<std::string>& tensors,
                                  const CalibrationData& data, const Scheme& scheme) {
  return Recovery(graph, annotation, survey_data(graph, annotation, tensors, data, scheme), scheme)
      .run();
}

}  // namespace quantc::quantization
