#pragma once

#include <cstddef>
#include <string>

#include "support/stopwatch.h"

namespace quantc::inline support {

/// A one-line bar on stderr, drawn only on a terminal and wiped when the work ends.
class ProgressBar {
 public:
  ProgressBar(std::string label, size_t total);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void advance(size_t steps);

 private:
  std::string label_;
  size_t total_;
  size_t done_ = 0;
  bool visible_;
  Stopwatch clock_;
  double next_draw_ = 0;
};

}  // namespace quantc::inline support
