#include "quantize/recovery/balance.h"

namespace quantc {

bool equalize_channels(const GainProblem& problem, Rescaling& rescaling) {
  return balance_gains(problem, {GainRole::kLayer, GainRole::kFactor, GainRole::kActivation},
                       {.norm = 16, .headroom = 0.1}, rescaling);
}

}  // namespace quantc
