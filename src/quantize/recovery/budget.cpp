#include "quantize/recovery/budget.h"

#include "support/log.h"

namespace quantc::quantization {
namespace {

constexpr Score kEnough{32};
/// A classifier only has to keep its answers: either of these will do.
constexpr Score kEnoughForAClassifier{25};
constexpr double kEnoughChangedAnswers = 0.01;
/// Once it starts, it goes this far past enough, as the estimates are rough.
constexpr double kMargin = 1.5;
/// What doubling the time would have to take off the error.
constexpr double kErrorForTime = 0.02;

}  // namespace

/// For a classifier that depends on how close its calls are: the closest quarter of the leads shows
/// how many lie within the noise.
double enough_error(const Score& now, std::vector<float> leads) {
  constexpr size_t kLeastLeads = 100;
  constexpr double kChangesWithinNoise = 0.4;  // the mean of a normal variable's positive part
  if (leads.size() < kLeastLeads || !(now.lead_noise > 0)) return kEnough.error();
  std::ranges::sort(leads);
  const double changed = kChangesWithinNoise * now.lead_noise * 0.25 / leads[leads.size() / 4];
  log_debug("about {:.2f}% of the answers change", 100 * changed);
  return std::max(kEnoughForAClassifier.error(), now.error() * kEnoughChangedAnswers / changed);
}

bool spend_time(std::span<const WideningOffer> offers, double time, double error, double enough,
                Recipe& recipe) {
  std::vector<const WideningOffer*> open;
  double spent = 0;
  double offered = 0;
  for (const WideningOffer& offer : offers) {
    if (recipe.wide.contains(offer.seen.begin()->first)) {
      spent += offer.time;
    } else {
      offered += open.emplace_back(&offer)->error;
    }
  }
  // The offers were measured on fewer feeds, which may have been the worst.
  const double unit = offered > error * error ? error * error / offered : 1;
  const size_t before = recipe.wide.size();
  for (const WideningOffer* offer : open) {
    const double after = std::sqrt(std::max(error * error - unit * offer->error, 0.0));
    if (spent + offer->time > time || error - after < kErrorForTime * offer->time ||
        error < enough / kMargin)
      continue;
    widen(*offer, recipe);
    spent += offer->time;
    error = after;
  }
  log_debug("16 bits for {} tensors, for an estimated {:.1f}% more time", recipe.wide.size(),
            100 * spent);
  return recipe.wide.size() > before;
}

}  // namespace quantc::quantization
