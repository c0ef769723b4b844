#include "driver/class_order.h"

#include <numeric>

#include "driver/subject.h"
#include "execute/metrics.h"
#include "support/log.h"
#include "support/threads.h"
#include "tasks/classify.h"

namespace quantc::driver {
namespace {

struct ClassOrder {
  const char* name;
  Ints labels;  ///< For each sub-folder, as their names sort.
  size_t hits = 0;
};

std::vector<ClassOrder> class_orders(const Ints& numbers) {
  Ints positions(numbers.size());
  std::iota(positions.begin(), positions.end(), 0);
  Ints sorted = numbers;
  std::ranges::sort(sorted);
  Ints ranks;
  for (const int64_t number : numbers)
    ranks.push_back(std::ranges::lower_bound(sorted, number) - sorted.begin());
  std::vector<ClassOrder> orders{{"by their names, sorted as text", positions},
                                 {"in the order of their numbers", ranks}};
  if (numbers != ranks) orders.push_back({"as their names say", numbers});
  return orders;
}

}  // namespace

bool settle_class_order(data::Dataset& data, const data::FeedFormat& format, Runner& model) {
  constexpr size_t kMostSamples = 256;
  if (std::ranges::is_sorted(data.folder_numbers)) return true;
  std::vector<ClassOrder> orders = class_orders(data.folder_numbers);
  data::Dataset telling = data;
  std::erase_if(telling.samples, [&](const data::Sample& sample) {
    return std::ranges::all_of(orders, [&](const ClassOrder& order) {
      return order.labels[sample.label.value()] == sample.label;
    });
  });
  if (telling.samples.empty()) return true;
  telling.shuffle(0);
  data::Feeder feeder(std::move(telling), format, thread_count(), kMostSamples);
  tasks::Task task = subject_of(model.ports(), model.path(), {}).task;
  size_t answers = 0;
  size_t classes = 0;
  while (const auto feed = feeder.next()) {
    const Tensor output = model.run(feed->inputs).at(0);
    settle_by_output(task, output, {});
    if (task.kind != tasks::Kind::kClassify) return true;  // the labels go unused
    classes = tasks::class_count(output.type(), true);
    const std::vector<float> scores = tasks::class_scores(task, output).as_vector<float>();
    for (size_t row = 0; row < std::min(feed->samples.size(), scores.size() / classes);
         ++row, ++answers) {
      const size_t best =
          execute::top_classes(std::span(scores).subspan(row * classes, classes), 1)[0];
      for (ClassOrder& order : orders)
        order.hits += std::cmp_equal(order.labels[feed->samples[row].label.value()], best) ? 1 : 0;
    }
  }
  std::ranges::stable_sort(orders, std::greater(), &ClassOrder::hits);
  // Two orders may agree on most folders, so the lead is counted among the other's misses.
  if (!execute::beats_chance(orders[0].hits, answers, 1.0 / static_cast<double>(classes)) ||
      orders[0].hits == orders[1].hits ||
      !execute::beats_chance(orders[0].hits - orders[1].hits, answers - orders[1].hits,
                             1.0 / static_cast<double>(classes)))
    return false;
  log_info("{}: its sub-folders are classes {}, which fits {} of {} answers", data.source.string(),
           orders[0].name, orders[0].hits, answers);
  for (data::Sample& sample : data.samples) sample.label = orders[0].labels[sample.label.value()];
  return true;
}

void refuse_class_order(const data::Dataset& data) {
  fail_input(
      "{}: its sub-folders' numbers sort otherwise as text, and the float model's answers fit "
      "neither "
      "order; check the preprocessing, or give a list of `path label`",
      data.source.string());
}

}  // namespace quantc::driver
