#include "support/progress.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "support/log.h"
#include "support/terminal.h"

namespace quantc::inline support {

namespace {

constexpr double kSecondsBetweenDraws = 0.1;
constexpr double kSecondsBetweenLogs = 20;

thread_local ProgressBar* innermost =
    nullptr;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

}  // namespace

ProgressBar::ProgressBar(std::string label, size_t total, Elsewhere elsewhere)
    : label_(std::move(label)),
      total_(total),
      visible_(total > 0 && is_terminal() && log_enabled(LogLevel::kInfo)),
      logs_(!visible_ && elsewhere == kAlsoInLogs),
      outer_(std::exchange(innermost, this)),
      next_draw_(visible_ ? 0 : kSecondsBetweenLogs) {}

ProgressBar::~ProgressBar() {
  innermost = outer_;
  if (visible_) std::fputs(line_wiper().c_str(), stderr);
}

void ProgressBar::advance(size_t steps) {
  done_ = std::min(total_, done_ + steps);
  done_at_ = clock_.seconds();
  draw();
}

void ProgressBar::begin(std::string_view stage, size_t steps) {
  stage_ = stage;
  total_ = std::max(total_, done_ + stage_steps_ + steps);
  advance(std::exchange(stage_steps_, steps));
}

void ProgressBar::keep_moving() {
  if (innermost != nullptr && !innermost->stage_.empty()) innermost->draw();
}

void ProgressBar::draw() {
  constexpr size_t kWidth = 30;
  const double elapsed = clock_.seconds();
  if (!(visible_ || logs_) || elapsed < next_draw_ || (done_ == 0 && stage_.empty())) return;
  next_draw_ = elapsed + (visible_ ? kSecondsBetweenDraws : kSecondsBetweenLogs);
  const auto total = static_cast<double>(total_);
  auto done = static_cast<double>(done_);
  const auto stage = static_cast<double>(stage_steps_);
  done += done_ == 0 ? stage / 2 : std::min(stage, done * (elapsed - done_at_) / done_at_);
  const std::string state = fmt::format(
      "{}, {:.0f} s left", stage_.empty() ? fmt::format("{}/{}", done_, total_) : stage_,
      elapsed * (total - done) / done);
  if (!visible_) return log_info("{}: {}", label_, state);
  fmt::print(stderr, "{}{} [{:<{}}] {}", line_wiper(), label_,
             std::string(static_cast<size_t>(kWidth * done / total), '='), kWidth, state);
}

}  // namespace quantc::inline support
