#pragma once

#include <string>

#include "kernels/common/base.h"

namespace QUANTC_KERNELS {

/// What model_profile gives. All numbers are whole, so that no locale changes them.
class ProfileJson {
 public:
  ProfileJson(const std::string& target, int threads, int64_t peak_macs_per_us)
      : head_(R"({"target":")" + target + R"(","threads":)" + std::to_string(threads) +
              R"(,"peak_macs_per_us":)" + std::to_string(peak_macs_per_us)) {}

  void add(const char* facts, int64_t nanoseconds) {
    steps_.append(steps_.empty() ? "{" : ",{").append(facts).append(R"(,"ns":)");
    steps_.append(std::to_string(nanoseconds)).append("}");
  }

  std::string text() const { return head_ + R"(,"steps":[)" + steps_ + "]}"; }

 private:
  std::string head_;
  std::string steps_;
};

}  // namespace QUANTC_KERNELS
