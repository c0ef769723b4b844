#include "driver/subject.h"

#include "tasks/classify.h"

namespace quantc::driver {

tasks::Subject subject_of(tasks::Ports ports, const std::filesystem::path& path,
                          const InputOptions& options, const std::filesystem::path& labels) {
  TaskOptions flags = options.task;
  if (!options.data.masks.empty()) {
    if (!flags.task.empty() && flags.task != "segment")
      fail_usage("--masks goes with --task segment");
    flags.task = "segment";
  } else if (options.data.ignore_class) {
    fail_usage("--ignore-class goes with --masks");
  }
  tasks::Task task = concerning(path.string(), [&] { return tasks::resolve_task(flags, ports); });
  task.read_labels(labels);
  return {std::move(task), std::move(ports)};
}

void settle_by_output(tasks::Task& task, const Tensor& first_output,
                      const std::filesystem::path& labels) {
  const size_t classes = tasks::class_count(first_output.type(), false);
  if (task.doubt.empty() || classes == 0) return;
  task = {.kind = tasks::Kind::kClassify, .classes = classes};
  task.read_labels(labels);
}

}  // namespace quantc::driver
