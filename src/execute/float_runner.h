#pragma once

#include <vector>

#include "execute/float_engine.h"

namespace quantc::execute {

/// Runs a graph whose shapes may be open on the float engine, which is built anew when they change.
class FloatRunner {
 public:
  using Watcher = std::function<void(const Shape&, std::span<const float>)>;

  /// The graph must outlive this.
  explicit FloatRunner(const Graph& graph) : graph_(graph) {}

  /// Ahead of the first run. A tensor may have several watchers.
  void watch(const std::string& tensor, Watcher watcher);
  Tensors run(const Tensors& inputs);

 private:
  const Graph& graph_;
  std::map<std::string, std::vector<Watcher>> watchers_;
  std::vector<std::string> folded_;  ///< Those that are watched, in the order of their outputs.
  std::unique_ptr<Engine> engine_;
  std::vector<Shape> shapes_;
};

}  // namespace quantc::execute
