#pragma once

#include <span>

#include "ops/builder.h"
#include "tasks/task.h"

namespace quantc::tasks {

/// A box for each cell or query, ahead of any choice. All are float [batch, cells].
struct Candidates {
  std::array<Value*, 4> corners;  ///< x0, y0, x1 and y1, in the input's pixels.
  Value* score;                   ///< That of its best class.
  Value* index;
};

/// What a head's nodes are built on.
struct HeadSite {
  Builder& build;
  const Ports& ports;
  Values outputs;
  Value* height;  ///< Of the input, as int64 scalars.
  Value* width;
};

enum class Fit { kNone, kPossible, kLikely };

/// How one family of detectors gives its boxes.
struct Head {
  std::string_view name;
  std::string_view form;  ///< For messages.
  Fit (*fit)(const Ports&);
  size_t (*classes)(const Ports&);  ///< 0 if the outputs do not show it.
  Candidates (*decode)(const HeadSite&);
  bool needs_suppression;
  bool has_cells = true;  ///< Otherwise the model has already chosen among them.
};

std::span<const Head> all_heads();
/// Any other word is wrong usage of --head.
const Head& find_head(std::string_view name);
/// The one that reads the model's outputs as they are now.
inline const Head& head_of(const Task& task) {
  return find_head(task.boxes ? "yolov10" : task.head);
}

}  // namespace quantc::tasks
