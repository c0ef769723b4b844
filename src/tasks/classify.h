#pragma once

#include "quantc/run.h"
#include "tasks/meter.h"

namespace quantc::tasks {

/// 0 unless the output is class scores. A single one for each sample counts as two classes, if it
/// `may_be_single`.
size_t class_count(TensorType output, bool may_be_single);

/// As [batch, classes].
Tensor class_scores(const Task& task, const Tensor& output);

/// The best `count` classes of one sample's scores.
std::vector<Prediction> predictions(const Task& task, const Tensor& output, size_t count);

std::unique_ptr<Meter> classification_meter(Task task);

}  // namespace quantc::tasks
