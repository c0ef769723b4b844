#pragma once

#include <cstdio>
#include <cstring>

#include "kernels/runtime/plan.h"

namespace QUANTC_KERNELS {

/// What model_profile gives. All numbers are whole, so that no locale changes them.
class ProfileJson {
 public:
  /// `nanoseconds(index)` gives a step's time. Null if there is no memory; otherwise the text lasts
  /// until the next call.
  template <class Function, class Time>
  const char* write(const ProgramOf<Function>& program, const Plan& plan, int threads,
                    long long peak_macs_per_us, Time nanoseconds) {
    constexpr size_t kMostBesideTexts = 160;
    size_t bytes = std::strlen(program.target) + kMostBesideTexts;
    for (const auto& step : program.steps) bytes += std::strlen(step.call.facts) + kMostBesideTexts;
    heap_ = Heap();
    char* const text = heap_.take<char>(bytes).data();
    if (text == nullptr) return nullptr;
    size_t used = std::snprintf(text, bytes,
                                R"({"target":"%s","threads":%d,"peak_macs_per_us":%lld,"steps":[)",
                                program.target, threads, peak_macs_per_us);
    for (size_t i = program.shape_steps; i < program.steps.size(); ++i) {
      const Call& call = program.steps[i].call;
      const Plan::Fitted& fitted = plan.steps()[i];
      const long long macs = plan.sizes()(call.macs);
      const long long moved = plan.sizes()(call.moved_bytes);
      const long long time = nanoseconds(i);
      used += std::snprintf(text + used, bytes - used,
                            R"(%s{%s,"macs":%lld,"bytes":%lld,"tasks":%d,"ns":%lld})",
                            i > program.shape_steps ? "," : "", call.facts, macs, moved,
                            fitted.tasks * fitted.most_split, time);
    }
    std::snprintf(text + used, bytes - used, "]}");
    return text;
  }

 private:
  Heap heap_;
};

}  // namespace QUANTC_KERNELS
