#include "quantize/recovery/recover.h"

#include <cmath>

#include "quantize/calibrate/joins.h"
#include "quantize/recovery/steps.h"
#include "quantize/write/insert_qdq.h"
#include "support/log.h"
#include "support/stopwatch.h"

namespace quantc::quantization {
namespace {

/// Float layers cost time and exactness, so they must buy more than other steps.
constexpr double kLeastGainForFloatDb = 3;
constexpr double kLeastGainForFactorsDb = 1;
constexpr size_t kLeastFeedsForFloat = 8;

/// Safe weights buy speed, so they may add this much error, as a share of the outputs' size. In a
/// classifier that changes about one more answer in 1,500.
constexpr double kMostErrorForSpeed = 0.0025;

double error_at(double score) { return std::pow(10, -score / 20); }

/// The cautious one first; see search_ranges().
constexpr std::array kClippingCosts{16.0, 2.0, 0.5, 0.125, 0.03};

/// A recipe, and what its ranges are made from.
struct Trial {
  Recipe recipe;
  std::optional<double> clipping_cost = {};
  Ranges exact_ranges = {};
  double score = 0;
};

class Recovery {
 public:
  Recovery(const Graph& graph, const Annotation& annotation, Survey survey, const Scheme& scheme)
      : graph_(graph),
        annotation_(annotation),
        scheme_(scheme),
        survey_(std::move(survey)),
        shapes_(median_shapes(survey_.kept)),
        judge_(judge_for(graph, survey_.judged)) {}

  Calibration run() && {
    set_ranges(best_, survey_.tensors_of_all);
    best_.recipe.kept_float = Joins(graph_).unlike_ranges(best_.recipe.ranges);
    // With no feed to spare, the steps can only be judged on what they were fitted to. That is
    // worth it for a model that is otherwise lost.
    if (!annotation_.layers.empty() &&
        (survey_.judged.are_held_back ||
         score_of(quantized(best_.recipe), judge_, survey_.judged).worst < scheme_.least_sqnr_db)) {
      try_steps();
      cover_held_back_samples();
    }
    return {std::move(best_.recipe), survey_.samples, shapes_,
            std::move(steps_),       survey_.doubts,  std::move(survey_.judged)};
  }

 private:
  void try_steps() {
    Graph scores = graph_.clone();
    end_at_scores(scores);
    const ScaleLinks links(graph_, shapes_);
    sensitivities_ = estimate_sensitivities(scores, links.channels(), judge_, survey_.judged.feeds);
    set_ranges(best_, survey_.tensors);
    best_.score = score(best_.recipe);
    record("minmax", best_.score, true);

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
    make_weights_non_saturating();
    survey_.moments.clear();
    attempt(
        Step::kMixedPrecision, [&](Trial& next) { return add_float_layers(next); },
        kLeastGainForFloatDb);
    attempt(Step::kBiasCorrection, [&](Trial& next) {
      correct_biases(prepare(next.recipe), quantized(next.recipe), survey_, scheme_,
                     next.recipe.layers);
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
    if (plain.score >= best_.score) {
      best_ = std::move(plain);
      return;
    }
    steps_.erase(step);
    record(name_of(Step::kRounding), best_.score, true);
  }

  /// In flat parts of an image rounding errs one way too, and bolder clipping than the estimate
  /// suggests then pays. Each further step must gain clearly, as rare large values go unjudged.
  void clip_while_it_helps() {
    constexpr double kClearGainDb = 0.5;
    for (const double cost : kClippingCosts) {
      const double before = best_.score;
      attempt(Step::kRangeSearch, [&](Trial& next) {
        next.clipping_cost = cost;
        set_ranges(next, survey_.tensors);
        return true;
      });
      if (cost != kClippingCosts.front() && best_.score < before + kClearGainDb) return;
    }
  }

  /// Their scales are coarser, which only compensated rounding makes up for.
  void make_weights_non_saturating() {
    if (!scheme_.runtime.is_quantc || scheme_.weight_bits != 8 || !scheme_.allows(Step::kRounding))
      return;
    if (!scheme_.allows(Step::kNonSaturating)) return;
    const double allowed = error_at(best_.score) + kMostErrorForSpeed;
    for (const Boldness boldness : {Boldness::kFours, Boldness::kFoursIfLong, Boldness::kPairs}) {
      Trial next = best_;
      if (next.recipe.layers.empty()) refit(next);
      if (!choose_int16_runs(graph_, shapes_, boldness, next.recipe.layers)) return;
      refit(next);
      next.score = score(next.recipe);
      const bool is_cheap = error_at(next.score) < allowed ||
                            (boldness == Boldness::kPairs && error_without_luck(next) < allowed);
      if (is_cheap && steps_.back().name == name_of(Step::kNonSaturating)) steps_.pop_back();
      record(name_of(Step::kNonSaturating), next.score, is_cheap);
      if (!is_cheap) continue;
      best_ = std::move(next);
      return;
    }
  }

  /// New weights deal every activation's rounding anew, and that luck can move the score by more
  /// than non-saturating weights may cost. This judges the weights alone; the two errors add as
  /// squares.
  double error_without_luck(const Trial& next) const {
    const auto weights_square = [&](const Trial& one) {
      Graph graph = quantized(one.recipe);
      keep_activations_float(graph);
      return std::pow(error_at(score(std::move(graph))), 2);
    };
    const double added = std::max(0.0, weights_square(next) - weights_square(best_));
    return std::sqrt(std::pow(error_at(best_.score), 2) + added);
  }

  /// Once they have judged, these samples count for the ranges too. The biases were corrected for
  /// the scales as they are, so those change only if the samples were clipped to some harm.
  void cover_held_back_samples() {
    constexpr double kLeastHarmDb = 0.5;
    Trial wider = best_;
    set_ranges(wider, survey_.tensors_of_all);
    for (auto& [name, range] : wider.recipe.ranges)
      range = range.joined(best_.recipe.ranges.at(name));
    if (score(wider.recipe) > best_.score + kLeastHarmDb) best_ = std::move(wider);
  }

  /// `change` returns false if the step has nothing to work on.
  void attempt(Step step, const std::function<bool(Trial&)>& change, double least_gain = 0) {
    if (!scheme_.allows(step)) return;
    Trial next = best_;
    if (!change(next) || prepare(next.recipe).missing_range(next.recipe.ranges)) return;
    next.score = score(next.recipe);
    const bool helps = next.score > best_.score + least_gain;
    record(name_of(step), next.score, helps);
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
    if (!scheme_.runtime.is_quantc || survey_.judged.feeds.size() < kLeastFeedsForFloat)
      return false;
    auto layers = layers_worth_float(prepare(next.recipe).graph, quantized(next.recipe), survey_);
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
                                       next.clipping_cost, scheme_);
    for (const auto& [name, range] : next.exact_ranges) next.recipe.ranges[name] = range;
  }

  double score(const Recipe& recipe) const { return score(quantized(recipe)); }

  double score(Graph graph) const {
    return score_of(std::move(graph), judge_, survey_.judged).overall;
  }

  Prepared prepare(const Recipe& recipe) const { return {graph_, shapes_, recipe, scheme_}; }
  Graph quantized(const Recipe& recipe) const { return prepare(recipe).quantized(recipe, scheme_); }

  const Graph& graph_;
  const Annotation& annotation_;
  const Scheme& scheme_;
  Survey survey_;
  std::vector<Shape> shapes_;
  Judge judge_;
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
