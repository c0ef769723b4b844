#pragma once

#include "data/dataset.h"
#include "tasks/task.h"

namespace quantc::tasks {

/// Which of a data set's categories each class of a detector is.
struct ClassMatch {
  std::map<size_t, size_t> categories;    ///< By class.
  std::string how;                        ///< For the log.
  std::vector<std::string> unknown = {};  ///< Categories that have boxes, and no class.
  size_t most_classes = SIZE_MAX;         ///< If that is only assumed; a further one disproves it.

  /// By name if both have names; else in order if the counts are equal; else by a COCO file's ids.
  /// Otherwise it asks for --labels.
  static ClassMatch of(const Task& task, const data::Dataset& data);
};

/// Gives a task that has no names those of the data set, if its classes can be matched.
void take_names(const data::Dataset& data, Task& task);

}  // namespace quantc::tasks
