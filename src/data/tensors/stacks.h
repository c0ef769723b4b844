#pragma once

#include <functional>
#include <mutex>

#include "data/dataset.h"
#include "ir/signature.h"

// Tensor files that hold many samples along their first axis.

namespace quantc::data {

/// Whether a model treats the rows of a batch apart, given the shapes of one row's inputs. An open
/// first axis may also count the points or steps of a single sample.
using BatchTest = std::function<bool(const std::vector<Shape>&)>;

/// Each stack becomes a sample for each of its rows.
Dataset unstacked(Dataset data, const Signature& inputs, const BatchTest& is_batch = {});

/// Reads samples of tensors, on any thread. It keeps the last stack that it had to read whole.
class TensorReader {
 public:
  explicit TensorReader(Signature inputs) : inputs_(std::move(inputs)) {}

  /// A tensor for each input. The row of a stack that lacks a batch axis gets one of 1.
  Tensors read(const Sample& sample);

 private:
  Signature inputs_;
  std::mutex mutex_;
  std::filesystem::path held_path_;
  Tensors held_;
};

}  // namespace quantc::data
