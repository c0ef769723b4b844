#include "driver/realization.h"

#include "driver/shape_probes.h"
#include "ir/axis_limits.h"
#include "ops/operator.h"
#include "ops/trace.h"
#include "passes/bind_shapes.h"
#include "passes/bound_sizes.h"
#include "passes/simplify.h"
#include "realize/realize.h"
#include "support/text.h"

namespace quantc::driver {
namespace {

/// Axes that are fixed ahead of realizing, with the reasons.
using Stuck = std::map<std::string, std::string>;

struct Attempt {
  Graph graph;
  realize::Refusals refusals = {};
  std::string obstacle = {};  ///< Empty if it worked.
};

/// The model's own nodes ask more of a shape than the integer ones, or less.
Attempt try_open(const Model& model, const AxisSizes& usual, const Stuck& stuck) {
  Attempt attempt{model.graph.clone()};
  Graph& graph = attempt.graph;
  try {
    AxisSizes fixed = usual;
    std::erase_if(fixed, [&](const auto& axis) { return !stuck.contains(axis.first); });
    passes::set_input_shapes(graph, passes::input_shapes_at(graph, fixed));
    passes::bound_sizes(graph);
    OpenAxes open{{}, conditions_of(graph)};
    passes::write_out_sizes(graph);
    passes::simplify(graph);
    attempt.refusals = realize::form_integer_nodes(graph);
    const Conditions later = conditions_of(graph);
    for (const Condition& condition : later.all()) open.conditions.add(condition);
    for (const std::string& name : open_axes_of(named_signature(graph.inputs())))
      open.axes.push_back({name, usual.at(name)});
    graph.open = std::move(open);
    if (const Condition* failure = ShapeCheck(graph.open).failure({}))
      attempt.obstacle = failure->cause + " takes this shape only in a library that is fixed to it";
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInput) throw;
    attempt.obstacle = error.what();
  }
  return attempt;
}

/// An open batch is no use if the graph has one of 1 inside.
bool mixes_samples(const Model& model, const AxisSizes& usual, const std::string& axis,
                   const std::vector<std::string>& equals) {
  const auto is_batch = [&](const NamedType& input) {
    return !input.dims.empty() && input.dims[0] == axis &&
           (input.dims.size() >= 4 || lower_case(axis).find("batch") != std::string::npos);
  };
  if (std::ranges::none_of(named_signature(model.graph.inputs()), is_batch) ||
      reaches_an_output(model.graph, Dim::axis(axis)))
    return false;
  const auto shapes_with = [&](int64_t rows) {
    AxisSizes sizes = usual;
    sizes[axis] = rows;
    for (const std::string& name : equals) sizes[name] = rows;
    return passes::input_shapes_at(model.graph, sizes);
  };
  try {
    return !keeps_rows_apart(model.graph, shapes_with(1), shapes_with(2));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInput) throw;
    return false;  // the conditions refuse such a batch
  }
}

/// Fixes as few axes as it takes: one alone, the last few, or else all. None if that leaves none
/// open.
std::optional<Attempt> most_open(const Model& model, const AxisSizes& usual, Stuck& stuck) {
  while (stuck.size() < usual.size()) {
    Attempt attempt = try_open(model, usual, stuck);
    const size_t before = stuck.size();
    if (!attempt.obstacle.empty()) {
      const std::vector<std::string> names = open_axes_of(named_signature(model.graph.inputs()));
      std::vector<Stuck> choices;
      Stuck all = stuck;
      for (auto name = names.rbegin(); name != names.rend(); ++name) {
        if (stuck.contains(*name)) continue;
        if (all.size() > before + 1) choices.push_back(all);
        choices.insert(choices.begin(), stuck)->emplace(*name, attempt.obstacle);
        all.emplace(*name, attempt.obstacle);
      }
      const auto works = std::ranges::find_if(choices, [&](const Stuck& choice) {
        return choice.size() < usual.size() && try_open(model, usual, choice).obstacle.empty();
      });
      stuck = works != choices.end() ? *works : all;
      continue;
    }
    for (const OpenAxis& axis : attempt.graph.open.axes) {
      const AxisLimits limits = limits_of(attempt.graph.open, axis);
      if (limits.least == limits.most) {
        stuck[axis.name] = limits.cause + " takes no other size";
      } else if (mixes_samples(model, usual, axis.name, limits.equals)) {
        stuck[axis.name] =
            "at another batch its samples' results are mixed, as when a Reshape holds the batch";
      }
    }
    if (stuck.size() == before) return attempt;
  }
  return std::nullopt;
}

/// `wanted` has kUnknown for the axes to leave open.
RealizedGraph realize_at(const Model& model, const std::vector<Shape>& usual_shapes,
                         const std::vector<Shape>& wanted) {
  const AxisSizes usual = passes::axis_sizes(model.graph, usual_shapes);
  const AxisSizes fixed = passes::axis_sizes(model.graph, wanted);
  Stuck stuck;
  // Axes of one name may have been given different sizes.
  auto attempt = passes::input_shapes_at(model.graph, usual) == usual_shapes
                     ? most_open(model, usual, stuck)
                     : std::nullopt;
  std::erase_if(stuck, [&](const auto& axis) { return fixed.contains(axis.first); });
  return concerning(model.path.string(), [&] {
    if (!attempt) {
      Graph graph = passes::bind_shapes(model.graph, usual_shapes);
      passes::simplify(graph);  // known shapes turn more operands into constants
      Coverage coverage = realize::realize(graph);
      return RealizedGraph{std::move(graph), std::move(coverage), stuck};
    }
    Graph& graph = attempt->graph;
    passes::set_input_shapes(graph, passes::input_shapes_at(graph, fixed));
    graph.open.conditions.cause = "--dim";
    for (const auto& [name, dim] : model.inputs.dims()) {
      if (!graph.open.usual_sizes().contains(name)) continue;
      if (dim.least) graph.open.conditions.at_least(Dim::axis(name), *dim.least);
      if (dim.most) graph.open.conditions.at_least(*dim.most, Dim::axis(name));
    }
    Coverage coverage = realize::measure(graph, attempt->refusals);
    return RealizedGraph{std::move(graph), std::move(coverage), stuck};
  });
}

}  // namespace

RealizedGraph realize_fixed(const Model& model, const std::vector<Shape>& shapes) {
  return realize_at(model, shapes, shapes);
}

RealizedGraph realize_open(const Model& model, const std::vector<Shape>& usual_shapes) {
  std::vector<Shape> wanted;
  for (const NamedType& input : model.inputs.signature()) wanted.push_back(input.type.shape);
  return realize_at(model, usual_shapes, wanted);
}

}  // namespace quantc::driver
