#pragma once

#include "execute/engine.h"
#include "quantc/run.h"
#include "tasks/task.h"

namespace quantc::tasks {

/// Ends a detector in its head's decoding and suppression, as standard operators. Its one output is
/// then float [batch, max_boxes, 6]: x0, y0, x1, y1, score and class; best first, unused rows 0.
void append_boxes(Graph& graph, Task task);

/// Runs those same operators on a model's outputs.
class BoxDecoder {
 public:
  /// `output_names` are the model's.
  BoxDecoder(Task task, std::vector<std::string> output_names)
      : task_(std::move(task)), output_names_(std::move(output_names)) {}

  /// As append_boxes() would give it.
  Tensor table(const Tensors& inputs, const Tensors& outputs) {
    return run(inputs, outputs, false);
  }
  /// The score of each cell's best class, as [batch, cells].
  Tensor cell_scores(const Tensors& inputs, const Tensors& outputs) {
    return run(inputs, outputs, true);
  }

 private:
  Tensor run(const Tensors& inputs, const Tensors& outputs, bool stops_at_scores);

  Task task_;
  std::vector<std::string> output_names_;
  std::pair<std::vector<Shape>, bool> built_for_;
  std::unique_ptr<execute::Engine> engine_;
};

/// Those in one row of such a table's batch, within the image that was placed so. They have no
/// labels.
std::vector<Box> boxes_in(const Tensor& table, size_t row, const data::Placement& placement);

}  // namespace quantc::tasks
