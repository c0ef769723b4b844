#include "support/progress.h"

#include <algorithm>
#include <cstdio>

#include "support/log.h"
#include "support/terminal.h"

namespace quantc::inline support {

ProgressBar::ProgressBar(std::string label, size_t total)
    : label_(std::move(label)),
      total_(total),
      visible_(total > 0 && is_terminal() && log_enabled(LogLevel::kInfo)) {}

ProgressBar::~ProgressBar() {
  if (visible_) std::fputs(line_wiper().c_str(), stderr);
}

void ProgressBar::advance(size_t steps) {
  constexpr size_t kWidth = 30;
  constexpr double kSecondsBetweenDraws = 0.1;
  done_ = std::min(total_, done_ + steps);
  const double elapsed = clock_.seconds();
  if (!visible_ || done_ == 0 || elapsed < next_draw_) return;
  next_draw_ = elapsed + kSecondsBetweenDraws;
  const double left = elapsed * static_cast<double>(total_ - done_) / static_cast<double>(done_);
  fmt::print(stderr, "{}{} [{:<{}}] {}/{}, {:.0f} s left", line_wiper(), label_,
             std::string(kWidth * done_ / total_, '='), kWidth, done_, total_, left);
}

}  // namespace quantc::inline support
