#pragma once

#include <cstddef>
#include <string>

#include "support/stopwatch.h"

namespace quantc::inline support {

/// A one-line bar on stderr, drawn only on a terminal and wiped when the work ends.
class ProgressBar {
 public:
  enum Elsewhere { kSilent, kAlsoInLogs };

  /// With kAlsoInLogs and no terminal, it logs a line now and then.
  ProgressBar(std::string label, size_t total, Elsewhere elsewhere = kSilent);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void advance(size_t steps);
  /// Ends the stage before, if any, and starts one that counts for `steps`.
  void begin(std::string_view stage, size_t steps);
  /// Long work calls this, so that the time left runs down within a stage too.
  static void keep_moving();

 private:
  void draw();

  std::string label_;
  size_t total_;
  size_t done_ = 0;
  bool visible_;
  bool logs_;
  ProgressBar* outer_;
  Stopwatch clock_;
  double next_draw_;
  std::string stage_;
  size_t stage_steps_ = 0;
  double done_at_ = 0;  ///< In seconds.
};

}  // namespace quantc::inline support
