#include "quantize/recovery/rescue.h"

#include "quantize/calibrate/missing_ranges.h"
#include "quantize/recovery/widening.h"
#include "quantize/write/apply_recipe.h"
#include "support/log.h"
#include "support/text.h"

namespace quantc::quantization {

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

Score rescue_if_ruined(const Graph& graph, Calibration& calibration, const Scheme& scheme,
                       const CalibrationData& data) {
  constexpr size_t kRankingFeeds = 8;
  constexpr double kSoundDb = 25;
  const Judge judge = judge_for(graph, calibration.judged);
  const auto prepare = [&](const Recipe& recipe) {
    return Prepared(graph, calibration.input_shapes, recipe, scheme);
  };
  const auto quantized = [&](const Recipe& recipe) {
    return prepare(recipe).quantized(recipe, scheme);
  };
  Score score = score_of(quantized(calibration.recipe), judge, calibration.judged);
  if (score.worst >= scheme.least_sqnr_db) return score;
  // A model that barely passes the floor is of little use, so a sound one is sought first.
  const double sound = std::max(kSoundDb, scheme.least_sqnr_db);
  const Recipe narrow = calibration.recipe;
  const auto offers = all_widening_offers(graph, narrow, scheme, calibration.judged.feeds);
  const auto widen_first = [&](size_t count) {
    calibration.recipe = narrow;
    widen(std::span(offers).first(count), calibration.recipe);
    return (score = score_of(quantized(calibration.recipe), judge, calibration.judged)).worst;
  };
  if (!offers.empty()) {
    log_info("its worst output has {:.1f} dB; trying 16 bits for more tensors", score.worst);
    const double before = score.worst;
    const double wanted = std::min(sound, widen_first(offers.size()) - 1);
    widen_first(wanted < before ? 0 : fewest(offers.size(), [&](size_t count) {
      return widen_first(count) >= wanted;
    }));
  }
  if (score.worst >= sound || !scheme.allows(Step::kMixedPrecision)) return score;
  log_info("its worst output has {:.1f} dB; trying the costliest layers in float", score.worst);

  const Calibration ruined = calibration;
  const std::span feeds(ruined.judged.feeds);
  std::vector<MeasuredLayer> layers =
      measure_layers(prepare(ruined.recipe).graph, quantized(ruined.recipe),
                     feeds.first(std::min(feeds.size(), kRankingFeeds)));
  const auto reaches = [&](double decibels, std::span<const MeasuredLayer> candidates) {
    return 0 < fewest(candidates.size(), [&](size_t count) {
             Calibration trial = ruined;
             for (const MeasuredLayer& layer : candidates.first(count))
               trial.recipe.kept_float[layer.result] = "in int8 it ruined the outputs";
             settle_missing_ranges(graph, trial, scheme, data);
             const Score own = score_of(quantized(trial.recipe), judge, trial.judged);
             log_debug("with {} in float: {:.1f} dB", counted(count, "layer"), own.worst);
             if (own.worst < decibels) return false;
             calibration = std::move(trial);
             score = own;
             return true;
           });
  };
  if (layers.empty()) return score;
  const std::span all_but_one(layers.data(), layers.size() - 1);
  if (!reaches(sound, float_candidates(layers)) &&
      !reaches(sound, all_but_one.first(std::min<size_t>(2, all_but_one.size()))) &&
      score.worst < scheme.least_sqnr_db)
    reaches(scheme.least_sqnr_db, all_but_one);
  return score;
}

}  // namespace quantc::quantization
