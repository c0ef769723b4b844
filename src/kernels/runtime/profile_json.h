#pragma once

#include <string>

#include "kernels/runtime/plan.h"

namespace QUANTC_KERNELS {

/// What model_profile gives. All numbers are whole, so that no locale changes them.
class ProfileJson {
 public:
  ProfileJson(const std::string& target, int threads, int64_t peak_macs_per_us)
      : head_(R"({"target":")" + target + R"(","threads":)" + std::to_string(threads) +
              R"(,"peak_macs_per_us":)" + std::to_string(peak_macs_per_us)) {}

  void add(const Call& call, const Plan& plan, size_t step, int64_t nanoseconds) {
    const Plan::Fitted& fitted = plan.steps()[step];
    steps_.append(steps_.empty() ? "{" : ",{").append(call.facts);
    steps_.append(R"(,"macs":)").append(std::to_string(plan.sizes()(call.macs)));
    steps_.append(R"(,"bytes":)").append(std::to_string(plan.sizes()(call.moved_bytes)));
    steps_.append(R"(,"tasks":)").append(std::to_string(fitted.tasks * fitted.most_split));
    steps_.append(R"(,"ns":)").append(std::to_string(nanoseconds)).append("}");
  }

  std::string text() const { return head_ + R"(,"steps":[)" + steps_ + "]}"; }

 private:
  std::string head_;
  std::string steps_;
};

}  // namespace QUANTC_KERNELS
