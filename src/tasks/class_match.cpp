#include "tasks/class_match.h"

#include "support/text.h"

namespace quantc::tasks {
namespace {

std::string plain_name(const std::string& name) {
  return lower_case(replaced(replaced(std::string(trim(name)), "_", " "), "-", " "));
}

/// The categories in order. Roboflow adds one as the parent of all, which is no class.
std::vector<size_t> listed(const data::Dataset& data, size_t classes) {
  std::vector<size_t> positions;
  for (size_t i = 0; i < data.categories.size(); ++i) positions.push_back(i);
  const data::Category& first = data.categories[0];
  if (first.id == 0 && first.is_parent && !first.has_boxes && positions.size() != classes)
    positions.erase(positions.begin());
  return positions;
}

std::optional<ClassMatch> by_name(const Task& task, const data::Dataset& data) {
  ClassMatch match{{}, "by name"};
  const std::vector<size_t> order = listed(data, task.classes);
  bool keeps_order = order.size() == task.classes;
  for (size_t index = 0; index < task.labels.size(); ++index) {
    const std::string name = plain_name(task.labels[index]);
    for (size_t i = 0; i < data.categories.size() && !name.empty(); ++i) {
      // Roboflow's parent may have the name of its only child.
      const bool is_better =
          !match.categories.contains(index) || !data.categories[match.categories[index]].has_boxes;
      if (is_better && plain_name(data.categories[i].name) == name) match.categories[index] = i;
    }
    keeps_order = keeps_order &&
                  (!match.categories.contains(index) || match.categories[index] == order[index]);
  }
  if (match.categories.empty()) return std::nullopt;
  // In lists of one order, the few names that differ are other words for the same: a sofa, a couch.
  if (keeps_order && 2 * match.categories.size() > order.size()) {
    for (size_t index = 0; index < order.size(); ++index) match.categories[index] = order[index];
  }
  return match;
}

std::optional<ClassMatch> by_number(const Task& task, const data::Dataset& data) {
  const std::vector<size_t> order = listed(data, task.classes);
  // YOLO counts its classes from 0; those who give lists count as the data does.
  const bool is_assumed = task.classes == 0 && (!data.has_own_ids || task.head != "list");
  ClassMatch match{{}, "in the order of their ids"};
  if (is_assumed) match.most_classes = order.size();
  if (is_assumed || order.size() == task.classes) {
    for (size_t index = 0; index < order.size(); ++index) match.categories[index] = order[index];
    return match;
  }
  if (!data.has_own_ids) return std::nullopt;
  match.how = "by their ids";
  for (size_t i = 0; i < data.categories.size(); ++i) {
    const data::Category& category = data.categories[i];
    if (category.id >= 0 && (task.classes == 0 || std::cmp_less(category.id, task.classes))) {
      match.categories[category.id] = i;
    } else if (category.has_boxes) {
      return std::nullopt;
    }
  }
  return match;
}

}  // namespace

ClassMatch ClassMatch::of(const Task& task, const data::Dataset& data) {
  const bool both_have_names =
      !task.labels.empty() && std::ranges::any_of(data.categories, [](const data::Category& one) {
        return !one.name.empty() && !parse_number<int64_t>(one.name);
      });
  std::optional<ClassMatch> match = both_have_names ? by_name(task, data) : by_number(task, data);
  if (!match && both_have_names)
    fail_usage(
        "{}: none of its classes, such as {}, has the name of one of the model's, such as {}; give "
        "--labels with the model's classes in the data's words",
        data.source.string(), quote(data.categories.back().name), quote(task.labels.back()));
  if (!match)
    fail_usage(
        "{}: it has {} classes, but the model {}; give --labels with the names of the model's",
        data.source.string(), data.categories.size(), task.classes);
  std::set<size_t> known;
  for (const auto& entry : match->categories) known.insert(entry.second);
  for (size_t i = 0; i < data.categories.size(); ++i) {
    if (data.categories[i].has_boxes && !known.contains(i))
      match->unknown.push_back(data.categories[i].name);
  }
  return *match;
}

void take_names(const data::Dataset& data, Task& task) {
  if (task.kind != Kind::kDetect || !task.labels.empty() || data.categories.empty()) return;
  const auto match = by_number(task, data);
  // Unless there are boxes to bear them out, ids are too weak a sign.
  if (!match || (!data.has_boxes() && match->categories.size() != task.classes)) return;
  constexpr size_t kMostClasses = 1 << 16;
  for (const auto& [index, category] : match->categories) {
    if (index >= kMostClasses || data.categories[category].name.empty()) continue;
    task.labels.resize(std::max(task.classes, index + 1));
    task.labels[index] = data.categories[category].name;
  }
}

}  // namespace quantc::tasks
