#pragma once

#include "quantize/annotate/annotate.h"
#include "quantize/recipe.h"
#include "quantize/rescale/rescale.h"

namespace quantc::quantization {

/// A float graph that is rescaled and annotated as a recipe says, ready to be rounded.
struct Prepared {
  Graph graph;
  Annotation annotation;
  Rescaled rescaled;

  /// `shapes` are any that the inputs may have; only a rescaling needs them.
  Prepared(const Graph& source, const std::vector<Shape>& shapes, const Recipe& recipe,
           const Scheme& scheme);

  /// The first tensor that must be rounded and has no range, if any.
  std::optional<std::string> missing_range(const Ranges& ranges) const;
  /// Also under the names that the rescaling gave.
  Ranges own_ranges(const Recipe& recipe) const;
  /// The QDQ graph.
  Graph quantized(const Recipe& recipe, const Scheme& scheme) &&;
};

}  // namespace quantc::quantization
