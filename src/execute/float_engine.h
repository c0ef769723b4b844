#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "execute/engine.h"
#include "ir/graph.h"

namespace quantc::execute {

/// Sees a float tensor, in ONNX's order, right after it is computed.
using Observer = std::function<void(std::span<const float>)>;
/// By value name.
using Observers = std::map<std::string, Observer, std::less<>>;

/// Runs a simplified graph of known shapes in float32, on oneDNN and Eigen where that pays and on
/// the portable kernels elsewhere. On a QDQ graph it simulates the quantization.
std::unique_ptr<Engine> make_float_engine(Graph graph, Observers observers = {});

}  // namespace quantc::execute
