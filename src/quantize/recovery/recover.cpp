#include "quantize/recovery/recover.h"

#include <cmath>

#include "quantize/calibrate/joins.h"
#include "quantize/recovery/budget.h"
#include "quantize/recovery/trials.h"
#include "quantize/write/insert_qdq.h"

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

constexpr size_t kWideningWork = 6;
constexpr size_t kNonSaturatingWork = 5;
constexpr size_t kAllWork = 13 * Trials::kAttemptWork + kWideningWork + kNonSaturatingWork;

class Recovery {
 public:
  Recovery(const Graph& graph, const Annotation& annotation, Survey survey, const Scheme& scheme)
      : graph_(graph),
        annotation_(annotation),
        scheme_(scheme),
        survey_(std::move(survey)),
        trials_(graph, survey_, scheme, kAllWork) {}

  Calibration run() && {
    for (const Point& point : annotation_.points) {
      if (point.is_wide) best_.recipe.wide.insert(point.value->name());
    }
    set_ranges(best_, survey_.tensors_of_all);
    best_.recipe.kept_float = Joins(graph_).unlike_ranges(best_.recipe.ranges);
    // With no feed to spare, the steps can only be judged on what they were fitted to. That is
    // worth it for a model that is otherwise lost.
    if (!annotation_.layers.empty() &&
        (survey_.judged.are_held_back ||
         trials_.score(best_.recipe).worst < scheme_.least_sqnr_db)) {
      try_steps();
      cover_held_back_samples();
    }
    return {std::move(best_.recipe),  survey_.samples, trials_.shapes(),
            std::move(trials_.steps), survey_.doubts,  std::move(survey_.judged)};
  }

 private:
  void try_steps() {
    trials_.begin("minmax", Trials::kAttemptWork);
    const ScaleLinks links(graph_, trials_.shapes());
    sensitivities_ =
        estimate_sensitivities(graph_, links.channels(), trials_.judge(), survey_.judged.feeds);
    count_only_rounded_branches(links);
    set_ranges(best_, survey_.tensors);
    best_.score = trials_.score(best_.recipe);
    trials_.record("minmax", best_.score.overall, true);

    trials_.attempt(Step::kRounding, [&](Trial& next) {
      next.recipe.layers = round_with_compensation(trials_.prepare(next.recipe), survey_, scheme_);
      return !next.recipe.layers.empty();
    });
    trials_.attempt(Step::kPixelGrid,
                    [&](Trial& next) { return add_pixel_grids(next) && refit(next); });
    trials_.attempt(
        Step::kEqualization,
        [&](Trial& next) {
          return equalize_inputs(annotation_, survey_, next.exact_ranges, scheme_,
                                 next.recipe.rescaling) &&
                 refit(next);
        },
        kLeastGainForFactorsDb);
    for (const auto& [step, choose] : {std::pair{Step::kEqualization, &equalize_channels},
                                       {Step::kSmoothing, &smooth_normalized_channels}}) {
      trials_.attempt(step, [&, choose = choose](Trial& next) {
        return choose(scaling_problem(links), next.recipe.rescaling) && refit(next);
      });
    }
    review_rounding();
    clip_while_it_helps();
    widen_what_pays(links);
    make_weights_non_saturating();
    survey_.moments.clear();
    trials_.attempt(
        Step::kMixedPrecision, [&](Trial& next) { return add_float_layers(next); },
        kLeastGainForFloatDb);
    trials_.attempt(Step::kBiasCorrection, [&](Trial& next) {
      // With its gates spelled out, a bias would be in two layers.
      Scheme whole = scheme_;
      whole.runtime.needs_integer_gates = false;
      correct_biases(trials_.prepare(next.recipe),
                     trials_.prepare(next.recipe).quantized(next.recipe, whole), survey_, scheme_,
                     next.recipe.layers);
      return true;
    });
  }

  /// The residual beside a branch reads the float values, so what it would suffer does not count.
  void count_only_rounded_branches(const ScaleLinks& links) {
    for (const Value* branch : annotation_.branches) {
      const auto own = sensitivities_.find(branch->name());
      if (own == sensitivities_.end() || links.role(own->first) != ScaleRole::kBranch) continue;
      std::ranges::fill(own->second, 0);
      for (const Node* layer : layers_reading_rows(branch)) {
        const auto result = sensitivities_.find(layer->output()->name());
        if (result == sensitivities_.end() || !links.channels().of(result->first).axis) continue;
        std::ranges::transform(own->second, data_sensitivities(*layer, result->second),
                               own->second.begin(), std::plus());
      }
    }
  }

  /// Weights that were exact at first no longer are with channel scales, so those are always tried
  /// together with compensated rounding. If that did not help alone, it has yet to show that it
  /// does now.
  void review_rounding() {
    const auto step =
        std::ranges::find(trials_.steps, name_of(Step::kRounding), &RecoveryStep::name);
    if (step == trials_.steps.end() || step->kept || best_.recipe.layers.empty()) return;
    Trial plain = best_;
    plain.recipe.layers.clear();
    plain.score = trials_.score(plain.recipe);
    if (plain.score.overall >= best_.score.overall) {
      best_ = std::move(plain);
      return;
    }
    trials_.steps.erase(step);
    trials_.record(name_of(Step::kRounding), best_.score.overall, true);
  }

  /// In flat parts of an image rounding errs one way too, and bolder clipping than the estimate
  /// suggests then pays. Each further step must gain clearly, as rare large values go unjudged.
  void clip_while_it_helps() {
    constexpr double kClearGainDb = 0.5;
    for (const double cost : kClippingCosts) {
      const double before = best_.score.overall;
      trials_.attempt(Step::kRangeSearch, [&](Trial& next) {
        next.clipping_cost = cost;
        set_ranges(next, survey_.tensors);
        return true;
      });
      if (cost != kClippingCosts.front() && best_.score.overall < before + kClearGainDb) return;
    }
  }

  void widen_what_pays(const ScaleLinks& links) {
    if (!scheme_.may_widen() || is_good_enough()) return;
    const double time = scheme_.time_budget / 100;
    std::optional<std::vector<WideningOffer>> offers;
    const auto spend_down_to = [&](double enough, double least_gain, size_t work) {
      const auto spend = [&](Trial& next) {
        if (!offers)
          offers = widening_offers(graph_, next.recipe, scheme_, survey_.judged.feeds,
                                   sensitivities_, time);
        if (!spend_time(*offers, time, best_.score.error(), enough, next.recipe)) return false;
        set_ranges(next, survey_.tensors);
        return true;
      };
      trials_.attempt(Step::kWidening, spend, least_gain, work);
    };
    spend_down_to(enough_error(best_.score, survey_.leads), kLeastGainForWideningDb, kWideningWork);
    // It may have stopped early, for a gain that did not come. More bits then lose only by luck.
    if (!trials_.has_kept(Step::kWidening)) {
      spend_down_to(0, kLeastGainForWideningDb, Trials::kAttemptWork);
    } else if (!is_good_enough()) {
      spend_down_to(enough_error(best_.score, survey_.leads), -INFINITY, Trials::kAttemptWork);
    }
    if (!trials_.has_kept(Step::kWidening) || best_.recipe.rescaling.channel_scales.empty()) return;
    // Channel scales cost the weights precision, and 16 bits need none.
    trials_.attempt(Step::kWidening, [&](Trial& next) {
      next.recipe.rescaling.channel_scales.clear();
      if (trials_.has_kept(Step::kEqualization))
        equalize_channels(scaling_problem(links), next.recipe.rescaling);
      if (trials_.has_kept(Step::kSmoothing))
        smooth_normalized_channels(scaling_problem(links), next.recipe.rescaling);
      return refit(next);
    });
  }

  ScalingProblem scaling_problem(const ScaleLinks& links) const {
    return {graph_, annotation_, links, survey_.tensors, sensitivities_, best_.recipe, scheme_};
  }

  bool is_good_enough() const {
    return best_.score.error() <= enough_error(best_.score, survey_.leads);
  }

  /// Their scales are coarser, which only compensated rounding makes up for.
  void make_weights_non_saturating() {
    if (!scheme_.runtime.is_quantc || scheme_.weight_bits != 8 ||
        !scheme_.allows(Step::kRounding) || !scheme_.allows(Step::kNonSaturating))
      return;
    trials_.begin(name_of(Step::kNonSaturating), kNonSaturatingWork);
    Trial next = best_;
    if (next.recipe.layers.empty()) refit(next);
    const NonSaturatingChoice choice(trials_.prepare(next.recipe), survey_, sensitivities_, scheme_,
                                     next.recipe.layers);
    if (choice.is_empty()) return;
    // New weights deal every activation's rounding anew, and that luck can move the score by more
    // than these may cost. So the weights are judged alone, for which fewer feeds will do.
    constexpr size_t kFeedsForWeights = 8;
    JudgedFeeds few = trials_.feeds().first(kFeedsForWeights);
    const Judge judge = judge_for(graph_, few);
    const auto weights_square = [&](const FittedLayers& layers) {
      next.recipe.layers = layers;
      Graph graph = trials_.quantized(next.recipe);
      keep_activations_float(graph);
      return score_of(std::move(graph), judge, few).squared_error();
    };
    weights_square_ = weights_square(best_.recipe.layers);
    const auto cheap = choice.affordable(best_.score.error(), [&](const FittedLayers& layers) {
      return weights_square(layers) - weights_square_;
    });
    if (cheap) next.recipe.layers = *cheap;
    next.score = trials_.score(next.recipe);
    trials_.record(name_of(Step::kNonSaturating), next.score.overall, cheap.has_value());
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
    if (trials_.score(wider.recipe).overall > best_.score.overall + kLeastHarmDb)
      best_ = std::move(wider);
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
    auto layers = layers_worth_float(trials_.prepare(next.recipe), trials_.quantized(next.recipe),
                                     survey_, scheme_);
    const bool any = !layers.empty();
    next.recipe.kept_float.merge(layers);
    return any;
  }

  /// After a change to the rescaling, which ranges and rounded weights depend on.
  bool refit(Trial& next) const {
    set_ranges(next, survey_.tensors);
    if (!scheme_.allows(Step::kRounding)) return true;
    FittedLayers anew =
        round_with_compensation(trials_.prepare(next.recipe), survey_, scheme_, next.recipe.layers);
    next.recipe.layers = std::move(anew);
    return true;
  }

  void set_ranges(Trial& next, const TensorSurvey& tensors) const {
    next.recipe.ranges =
        search_ranges(tensors, trials_.prepare(next.recipe).rescaled, sensitivities_,
                      next.clipping_cost, next.recipe.wide, scheme_);
    for (const auto& [name, range] : next.exact_ranges) next.recipe.ranges[name] = range;
  }

  const Graph& graph_;
  const Annotation& annotation_;
  const Scheme& scheme_;
  Survey survey_;
  Trials trials_;
  Trial& best_ = trials_.best;
  Sensitivities sensitivities_;
  double weights_square_ = INFINITY;
};

}  // namespace

Calibration calibrate_and_recover(const Graph& graph, const Annotation& annotation,
                                  const std::vector<std::string>& tensors,
                                  const CalibrationData& data, const Scheme& scheme) {
  return Recovery(graph, annotation, survey_data(graph, annotation, tensors, data, scheme), scheme)
      .run();
}

}  // namespace quantc::quantization
