#pragma once

#include "data/feeder.h"
#include "quantc/eval.h"
#include "tasks/drawing.h"

namespace quantc::tasks {

inline double percent(size_t part, size_t whole) {
  return 100.0 * static_cast<double>(part) / static_cast<double>(whole);
}

/// A photograph on which a model and its baseline differ.
struct Contrast {
  double amount;
  data::Sample sample;
  Finding own;
  Finding baseline;
  std::string remark;
};

/// Gathers a task's own figures, feed by feed.
class Meter {
 public:
  Meter() = default;
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  virtual ~Meter() = default;

  /// `baseline` is empty if there is none.
  virtual void add(const data::Feed& feed, const Tensors& outputs, const Tensors& baseline) = 0;
  virtual void write(EvalResult& result) const = 0;
  /// Why a gate would have nothing to judge these figures by; empty if it has.
  virtual std::string lack_of_evidence(const EvalResult& result) const = 0;
  /// The figures so far, for a log.
  virtual std::string running_text() const { return ""; }

  /// The few largest, first the largest.
  const std::vector<Contrast>& contrasts() const { return contrasts_; }

 protected:
  void offer(Contrast contrast) {
    constexpr size_t kMost = 6;
    if (!(contrast.amount > 0)) return;
    const auto place =
        std::ranges::upper_bound(contrasts_, contrast.amount, std::greater(), &Contrast::amount);
    contrasts_.insert(place, std::move(contrast));
    if (contrasts_.size() > kMost) contrasts_.pop_back();
  }

 private:
  std::vector<Contrast> contrasts_;
};

/// A model as a meter sees it.
struct Subject {
  Task task;
  Ports ports;
};

}  // namespace quantc::tasks
