#include "quantize/recovery/rescue.h"

#include "quantize/analysis/prices.h"
#include "quantize/calibrate/missing_ranges.h"
#include "quantize/recovery/widening.h"
#include "quantize/write/apply_recipe.h"
#include "support/log.h"
#include "support/text.h"

namespace quantc::quantization {
namespace {

/// A model that barely passes the floor is of little use, so a sound one is sought first.
constexpr double kSoundDb = 25;
/// Where there is none, 8-bit activations may add this much to the error that is left anyway.
constexpr double kSpareDb = 2;
constexpr double kLeastSharePercent = 10;
constexpr size_t kRankingFeeds = 8;

class Rescue {
 public:
  Rescue(const Graph& graph, Calibration& calibration, const Scheme& scheme,
         const CalibrationData& data)
      : graph_(graph),
        calibration_(calibration),
        scheme_(scheme),
        data_(data),
        judge_(judge_for(graph, calibration.judged)),
        score_(score(calibration.recipe)) {}

  /// It first gets all that helps, and then gives back the 16 bits that it can do without.
  Score run() && {
    const double floor = scheme_.least_sqnr_db;
    if (score_.worst >= floor) return score_;
    const double sound = std::max(kSoundDb, floor);
    const Recipe narrow = calibration_.recipe;
    const auto offers = all_widening_offers(graph_, narrow, scheme_, calibration_.judged.feeds);
    if (!offers.empty()) {
      log_info("its worst output has {:.1f} dB; trying 16 bits for more tensors", score_.worst);
      widen(offers, calibration_.recipe);
      score_ = score(calibration_.recipe);
    }
    if (score_.worst < sound && scheme_.allows(Step::kMixedPrecision)) add_float_layers(sound);
    if (score_.worst < floor) return score_;
    const double wanted = score_.worst >= sound ? sound : std::max(floor, score_.worst - kSpareDb);
    fewest(offers.size(), [&](size_t count_and_one) {
      Calibration trial = calibration_;
      trial.recipe.wide = narrow.wide;
      for (const auto& [name, range] : narrow.ranges) trial.recipe.ranges[name] = range;
      widen(std::span(offers).first(count_and_one - 1), trial.recipe);
      return keep_if(wanted, std::move(trial));
    });
    return score_;
  }

 private:
  Prepared prepare(const Recipe& recipe) const {
    return {graph_, calibration_.input_shapes, recipe, scheme_};
  }

  Score score(const Recipe& recipe) const {
    return score_of(prepare(recipe).quantized(recipe, scheme_), judge_, calibration_.judged);
  }

  bool keep_if(double decibels, Calibration trial) {
    const Score own = score(trial.recipe);
    log_debug("with 16 bits for {} and {} in float: {:.1f} dB",
              counted(trial.recipe.wide.size(), "tensor"),
              counted(trial.recipe.kept_float.size(), "layer"), own.worst);
    if (own.worst < decibels) return false;
    calibration_ = std::move(trial);
    score_ = own;
    return true;
  }

  void add_float_layers(double sound) {
    log_info("its worst output has {:.1f} dB; trying the costliest layers in float", score_.worst);
    const Calibration ruined = calibration_;
    const Prepared model = prepare(ruined.recipe);
    const std::span feeds(ruined.judged.feeds);
    std::vector<MeasuredLayer> layers =
        measure_layers(model.graph, prepare(ruined.recipe).quantized(ruined.recipe, scheme_),
                       feeds.first(std::min(feeds.size(), kRankingFeeds)));
    if (layers.empty()) return;
    const std::vector<MeasuredLayer> candidates = float_candidates(layers);
    layers.pop_back();  // or it would be no int8 model
    const auto reaches = [&](double decibels, std::span<const MeasuredLayer> ranked) {
      return has_enough_among(
          {ranked.begin(), ranked.end()}, [&](std::span<const MeasuredLayer> chosen) {
            Calibration trial = ruined;
            for (const MeasuredLayer& layer : chosen)
              trial.recipe.kept_float[layer.result] = "in int8 it ruined the outputs";
            settle_missing_ranges(graph_, trial, scheme_, data_);
            return keep_if(decibels, std::move(trial));
          });
    };
    if (reaches(sound, candidates) ||
        reaches(sound, std::span(layers).first(std::min<size_t>(2, layers.size()))))
      return;
    if (score_.worst < scheme_.least_sqnr_db) {
      reaches(scheme_.least_sqnr_db, layers);
      return;
    }
    // It will not be sound, so only what fits the budget is worth its time.
    const Prices prices(model, ruined.input_shapes, scheme_);
    double time = scheme_.time_budget / 100;
    std::erase_if(layers, [&](const MeasuredLayer& layer) {
      const double own = prices.of_float(layer.shape);
      const bool pays = own <= time && layer.error.share_percent >= kLeastSharePercent;
      time -= pays ? own : 0;
      return !pays;
    });
    reaches(score_.worst + kSpareDb, layers);
  }

  const Graph& graph_;
  Calibration& calibration_;
  const Scheme& scheme_;
  const CalibrationData& data_;
  Judge judge_;
  Score score_;
};

}  // namespace

std::vector<MeasuredLayer> float_candidates(std::vector<MeasuredLayer> layers) {
  int64_t room = 0;
  for (const MeasuredLayer& layer : layers) room += layer.shape.macs();
  room /= 2;
  std::vector<MeasuredLayer> candidates;
  for (MeasuredLayer& layer : layers) {
    if (layer.shape.macs() > room) continue;
    room -= layer.shape.macs();
    candidates.push_back(std::move(layer));
  }
  return candidates;
}

/// Doubles the count until it is enough, and then halves the gap to the last that was not.
size_t fewest(size_t most, const std::function<bool(size_t)>& is_enough) {
  size_t too_few = 0;
  size_t enough = 0;
  while (enough == 0 && too_few < most) {
    const size_t count = std::clamp<size_t>(2 * too_few, 1, most);
    (is_enough(count) ? enough : too_few) = count;
  }
  while (enough > too_few + 1) {
    const size_t count = (too_few + enough) / 2;
    (is_enough(count) ? enough : too_few) = count;
  }
  return enough;
}

bool has_enough_among(std::vector<MeasuredLayer> layers,
                      const std::function<bool(std::span<const MeasuredLayer>)>& is_enough) {
  constexpr size_t kMostPromotions = 3;
  const auto has_enough = [&](size_t count) { return is_enough(std::span(layers).first(count)); };
  size_t count = fewest(layers.size(), has_enough);
  if (count == 0) return false;
  for (size_t promoted = 0; promoted < kMostPromotions && count > promoted + 1; ++promoted) {
    const auto last = layers.begin() + static_cast<ptrdiff_t>(count) - 1;
    std::rotate(layers.begin(), last, last + 1);
    if (const size_t fewer = fewest(count - 1, has_enough); fewer > 0) count = fewer;
  }
  return true;
}

Score rescue_if_ruined(const Graph& graph, Calibration& calibration, const Scheme& scheme,
                       const CalibrationData& data) {
  return Rescue(graph, calibration, scheme, data).run();
}

}  // namespace quantc::quantization
