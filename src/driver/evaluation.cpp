#include "driver/evaluation.h"

#include <cmath>

#include "driver/scoreboard.h"
#include "support/log.h"
#include "support/progress.h"
#include "support/terminal.h"
#include "support/text.h"
#include "support/threads.h"

namespace quantc::driver {
namespace {

constexpr size_t kMostHeldBytes = size_t{128} << 20;

void apply_gates(const Gates& gates, EvalResult& result) {
  constexpr double kRounding = 1e-9;
  if (gates.max_drop) {
    const bool by_labels = result.top1 && result.baseline_top1;
    const double drop = result.drop().value();
    if (drop > *gates.max_drop + kRounding) {
      result.failed_gates.push_back(fmt::format("{} fell by {:.2f} points, more than --max-drop {}",
                                                by_labels ? "top-1" : "agreement", drop,
                                                *gates.max_drop));
    }
  }
  if (!gates.min_sqnr) return;
  const OutputError& worst = *std::ranges::min_element(result.outputs, {}, &OutputError::sqnr_db);
  if (worst.sqnr_db < *gates.min_sqnr)
    result.failed_gates.push_back(
        fmt::format("the SQNR is {:.1f} dB in {}, less than --min-sqnr {}", worst.sqnr_db,
                    printable(worst.name + worst.slice), *gates.min_sqnr));
}

/// Two models that both seem always wrong would pass any gate.
void report_shifted_labels(const data::Dataset& data, const Gates& gates, int shift) {
  const std::string problem = fmt::format(
      "{}: the labels seem off by one, as the model's answers fit them far better with 1 {}; {}",
      data.source.string(), shift > 0 ? "added" : "subtracted",
      shift > 0 ? "it may have a background class 0" : "count the classes from 0");
  if (gates.max_drop) fail_input("{}", problem);
  log_warning("{}", problem);
}

/// Where there is no progress bar: a line for each tenth of the data, and at least two a minute.
class RunningLog {
 public:
  explicit RunningLog(size_t total) : total_(total), step_(std::max<size_t>(total / 10, 10)) {}

  void update(const Scoreboard& scores) {
    constexpr double kLongestSilence = 30;
    const size_t done = scores.samples();
    if (is_terminal() ||
        (done < std::min(logged_ + step_, total_) && clock_.seconds() < kLongestSilence))
      return;
    log_info("{} of {} samples{}", done, total_, scores.running_text());
    logged_ = done;
    clock_ = {};
  }

 private:
  size_t total_;
  size_t step_;
  size_t logged_ = 0;
  Stopwatch clock_;
};

}  // namespace

void Gates::check_numbers() const {
  if (!std::isfinite(max_drop.value_or(0)) || !std::isfinite(min_sqnr.value_or(0)))
    fail_usage("--max-drop and --min-sqnr take finite numbers");
}

EvalResult Evaluation::of(Runner& model) {
  data::Feeder feeder(data_, format_, thread_count(), limit_);
  ProgressBar progress("evaluating", feeder.expected_samples());
  RunningLog running(feeder.expected_samples());
  Scoreboard scores;
  size_t position = 0;
  const auto require_readable = [&] {
    feeder.limit_skipped(1, feeder.expected_samples(), "so a gate has too little to judge by");
  };
  while (const auto feed = feeder.next()) {
    if (gates_.any()) require_readable();
    const Tensors outputs =
        concerning(feed->samples[0].name(), [&] { return model.run(feed->inputs); });
    check_output(outputs[0]);
    scores.add(*feed, outputs, baseline_outputs(position++, feed->inputs));
    progress.advance(feed->samples.size());
    running.update(scores);
  }
  if (gates_.any()) require_readable();
  EvalResult result = scores.result(model.output_names());
  result.engine = model.engine();
  result.skipped = feeder.skipped();
  if (result.label_shift != 0) report_shifted_labels(data_, gates_, result.label_shift);
  if (gates_.max_drop && scores.unsound_outputs().empty() && !scores.baseline_beats_guessing()) {
    fail_input(
        "{}: the float model's top-1 of {:.1f}% is no better than guessing, so --max-drop has "
        "nothing "
        "to judge by; check the labels and the preprocessing",
        data_.source.string(), result.baseline_top1.value());
  }
  for (const auto& [output, fault] : scores.unsound_outputs()) {
    const std::string problem =
        printable(fmt::format("the output {} {}", quote(model.output_names()[output]), fault));
    gates_.any() ? result.failed_gates.push_back(problem) : log_warning("{}", problem);
  }
  apply_gates(gates_, result);
  return result;
}

void Evaluation::check_output(const Tensor& first_output) const {
  if (execute::class_count(first_output.type()) > 0) return;
  const std::string problem = fmt::format("the model's first output is {}, not class scores",
                                          to_string(first_output.type()));
  if (baseline_ == nullptr)
    fail_usage("{}; give --baseline to compare it with the float model", problem);
  if (gates_.max_drop)
    fail_usage("{}, so --max-drop has nothing to judge by; use --min-sqnr", problem);
}

std::vector<Tensors> Evaluation::some_feeds(size_t most) const {
  data::Dataset drawn = data_;
  drawn.shuffle(0);  // a folder's first samples may all be of one class
  data::Feeder feeder(std::move(drawn), format_, thread_count());
  std::vector<Tensors> feeds;
  for (size_t bytes = 0; feeds.size() < most && bytes < kMostHeldBytes;) {
    auto feed = feeder.next();
    if (!feed) break;
    bytes += bytes_of(feeds.emplace_back(std::move(feed->inputs)));
  }
  return feeds;
}

Tensors Evaluation::baseline_outputs(size_t position, const Tensors& inputs) {
  if (baseline_ == nullptr) return {};
  if (position < remembered_.size()) return remembered_[position];
  Tensors outputs = baseline_->run(inputs);
  if (gates_.any() && position == remembered_.size() && remembered_bytes_ < kMostHeldBytes)
    remembered_bytes_ += bytes_of(remembered_.emplace_back(outputs));
  return outputs;
}

}  // namespace quantc::driver
