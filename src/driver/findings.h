#pragma once

#include "quantc/run.h"
#include "support/files.h"
#include "tasks/boxes.h"
#include "tasks/meter.h"

namespace quantc::driver {

/// Says what `run`'s outputs mean, and draws that if --draw asks for it.
class Findings {
 public:
  /// Refuses a --draw that has nothing to draw.
  Findings(tasks::Subject model, const RunOptions& options);

  /// `outputs` are those of one `row` of the feed.
  void add(const data::Feed& feed, size_t row, const Tensors& outputs, RunAnswer& answer,
           OutputFiles& files);

 private:
  std::filesystem::path picture_path(const std::filesystem::path& image);

  tasks::Subject model_;
  const RunOptions& options_;
  tasks::BoxDecoder decoder_;
  std::set<std::filesystem::path> drawn_;
};

}  // namespace quantc::driver
