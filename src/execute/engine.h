#pragma once

#include "ir/tensor.h"

namespace quantc::execute {

/// Runs one model on inputs of fixed shapes.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// The caller has checked the inputs' types. The results are the caller's to keep.
  virtual Tensors run(const Tensors& inputs) = 0;
};

}  // namespace quantc::execute
