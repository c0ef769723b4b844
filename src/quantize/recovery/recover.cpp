#include "quantize/recovery/recover.h"

#include <cmath>

#include "quantize/analysis/prices.h"
#include "quantize/calibrate/joins.h"
#include "quantize/recovery/steps.h"
#include "quantize/recovery/widening.h"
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

/// Safe weights buy speed, so they may add this much error, as a share of the outputs' size. In a
/// classifier that changes about one more answer in 1,500.
constexpr double kMostErrorForSpeed = 0.0025;

/// Past this, no time is spent on accuracy.
constexpr double kEnoughDb = 32;
/// A classifier only has to keep its answers: either of these will do.
constexpr double kEnoughClassifierDb = 25;
constexpr double kEnoughChangedAnswers = 0.01;
/// Once it starts, it goes this far past enough, as the estimates are rough.
constexpr double kMargin = 1.5;
/// What doubling the time would have to take off the error.
constexpr double kErrorForTime = 0.02;
/// It changes the file's opset.
constexpr double kLeastGainForWideningDb = 0.3;

double error_at(double score) { return std::pow(10, -score / 20); }

/// The cautious one first; see search_ranges().
constexpr std::array kClippingCosts{16.0, 2.0, 0.5, 0.125, 0.03};

/// For the progress bar, in scorings of the model.
constexpr size_t kAttemptWork = 2;
constexpr size_t kWideningWork = 6;
constexpr size_t kNonSaturatingWork = 5;
constexpr size_t kAllWork = 12 * kAttemptWork + kWideningWork + kNonSaturatingWork;

/// Without the luck of rounded activations, fewer will do.
constexpr size_t kFeedsForWeights = 8;

/// Scoring takes most of a large model's time.
size_t feeds_for_trials(const Graph& graph, const std::vector<Shape>& shapes,
                        const Scheme& scheme) {
  constexpr double kLargeCycles = 3e8;
  const Prices prices(Prepared(graph, shapes, {}, scheme), shapes, scheme);
  return JudgedFeeds::kMost / (prices.float_cycles() > kLargeCycles ? 2 : 1);
}

JudgedFeeds first_few(JudgedFeeds judged, size_t most) {
  judged.feeds.resize(std::min(judged.feeds.size(), most));
  judged.answers.resize(std::min(judged.answers.size(), most));
  return judged;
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
        trial_feeds_(first_few(survey_.judged, feeds_for_trials(graph, shapes_, scheme))),
        judge_(judge_for(graph, trial_feeds_)),
        brief_(first_few(trial_feeds_, kFeedsForWeights)),
        brief_judge_(judge_for(graph, brief_)) {}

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
    double error = best_.score.error();
    if (!scheme_.may_widen()) return;
    const double enough = enough_error();
    if (error <= enough) return;
    double time = scheme_.time_budget / 100;
    const std::set<std::string> before = best_.recipe.wide;
    attempt(
        Step::kWidening,
        [&](Trial& next) {
          for (const WideningOffer& offer : widening_offers(
                   graph_, next.recipe, scheme_, survey_.judged.feeds, sensitivities_, time)) {
            const double after = std::sqrt(std::max(error * error - offer.error, 0.0));
            if (offer.time > time || error - after < kErrorForTime * offer.time ||
                error < enough / kMargin)
              continue;
            widen(offer, next.recipe);
            time -= offer.time;
            error = after;
          }
          log_debug("16 bits for {} tensors, for an estimated {:.1f}% more time",
                    next.recipe.wide.size(), scheme_.time_budget - 100 * time);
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

  /// With no more, the model needs no time spent on it. For a classifier that depends on how close
  /// its calls are: the closest quarter of the leads shows how many lie within the noise.
  double enough_error() const {
    constexpr size_t kLeastLeads = 100;
    constexpr double kChangesWithinNoise = 0.4;  // the mean of a normal variable's positive part
    const Score& now = best_.score;
    std::vector<float> leads = survey_.leads;
    if (leads.size() < kLeastLeads || !(now.lead_noise > 0)) return error_at(kEnoughDb);
    std::ranges::sort(leads);
    const double changed = kChangesWithinNoise * now.lead_noise * 0.25 / leads[leads.size() / 4];
    log_debug("about {:.2f}% of the answers change", 100 * changed);
    return std::max(error_at(kEnoughClassifierDb), now.error() * kEnoughChangedAnswers / changed);
  }

  bool has_kept(Step step) const {
    return std::ranges::any_of(
        steps_, [&](const RecoveryStep& one) { return one.kept && one.name == name_of(step); });
  }

  /// Their scales are coarser, which only compensated rounding makes up for. Estimates rank the
  /// layers, and measurements say what a unit of those is worth.
  void make_weights_non_saturating() {
    constexpr int kMostTries = 4;
    constexpr double kNearEnough = 1.3;
    if (!scheme_.runtime.is_quantc || scheme_.weight_bits != 8 ||
        !scheme_.allows(Step::kRounding) || !scheme_.allows(Step::kNonSaturating))
      return;
    progress_.begin(name_of(Step::kNonSaturating), kNonSaturatingWork);
    Trial next = best_;
    if (next.recipe.layers.empty()) refit(next);
    const NonSaturatingChoice choice(prepare(next.recipe), survey_, sensitivities_, scheme_,
                                     next.recipe.layers);
    if (choice.is_empty()) return;
    const double allowed =
        std::pow(best_.score.error() + kMostErrorForSpeed, 2) - std::pow(best_.score.error(), 2);
    const double before = weights_square_ = weights_square(best_.recipe);
    std::optional<FittedLayers> cheap;
    double estimate = allowed / 2;
    for (int turn = 0; turn < kMostTries; ++turn) {
      double expected = 0;
      std::tie(next.recipe.layers, expected) = choice.within(estimate);
      if (expected == 0) break;
      const double added = weights_square(next.recipe) - before;
      if (added < kNearEnough * allowed) {
        cheap = next.recipe.layers;
        if (added > allowed / kNearEnough || expected < estimate / 2) break;
      }
      // The layers that look cheapest are the most underrated, so it backs off faster than it
      // grows.
      const double room = allowed / std::max(added, allowed / 8);
      estimate = expected * room * std::clamp(room, 0.25, 1.0);
    }
    if (cheap) next.recipe.layers = std::move(*cheap);
    next.score = score(next.recipe);
    record(name_of(Step::kNonSaturating), next.score.overall, cheap.has_value());
    if (cheap) best_ = std::move(next);
  }

  /// New weights deal every activation's rounding anew, and that luck can move the score by more
  /// than non-saturating weights may cost. This judges the weights alone; the two errors add as
  /// squares.
  double weights_square(const Recipe& recipe) const {
    Graph graph = quantized(recipe);
    keep_activations_float(graph);
    return score_of(std::move(graph), brief_judge_, brief_).squared_error();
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
        scheme_.time_budget == 0 || best_.score.error() <= enough_error())
      return false;
    // Beyond what 16 bits do, float only spares the weights.
    const bool has_16_bits = scheme_.may_widen() || scheme_.is_all_wide;
    if (has_16_bits &&
        weights_square_ < std::pow(error_at(best_.score.overall + kLeastGainForFloatDb), 2))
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
  JudgedFeeds brief_;
  Judge brief_judge_;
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
