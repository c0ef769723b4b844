#include "driver/shape_probes.h"

#include <cstring>

#include "data/tensors/random_tensor.h"
#include "execute/float_engine.h"
#include "execute/metrics.h"
#include "ops/fold.h"
#include "ops/trace.h"
#include "passes/bind_shapes.h"
#include "passes/fold_constant.h"
#include "passes/simplify.h"
#include "quantize/analysis/judge.h"
#include "quantize/write/insert_qdq.h"

namespace quantc::driver {
namespace {

/// Its first outputs are scores. It rounds no activation, so that small differences stay small.
struct Probe {
  size_t scores = 0;
  bool shares_scales = false;  ///< A scale that is found at run time is the whole batch's.
  std::unique_ptr<execute::Engine> engine;

  Probe(const Graph& source, const std::vector<Shape>& shapes) {
    Graph graph = source.clone();
    passes::set_input_shapes(graph, shapes);
    passes::simplify(graph);
    passes::fold_constant(graph);
    passes::simplify(graph);
    quantization::keep_activations_float(graph);
    shares_scales = std::ranges::count(graph.nodes(), "DynamicQuantizeLinear", &Node::op) > 0;
    scores = quantization::end_at_scores(graph, /*keep_outputs=*/true);
    const std::vector<Port> outputs = graph.outputs();
    graph.clear_outputs();
    for (size_t i = 0; i < outputs.size(); ++i) {
      // A list of all the batch's boxes has no rows to compare.
      if (i < scores || !depend_on_data(dims_of(outputs[i].value)))
        graph.add_output(outputs[i].name, outputs[i].value);
    }
    engine = execute::make_float_engine(passes::bind_shapes(graph, shapes));
  }
};

/// The first or the last of `whole` along the axis in which it exceeds `shape`.
Tensor end_of(const Tensor& whole, const Shape& shape, bool is_last) {
  const auto [extent, wanted] = std::ranges::mismatch(whole.shape(), shape);
  if (extent == whole.shape().end()) return whole;
  const int64_t first = is_last ? *extent - *wanted : 0;
  return evaluate_once("Slice",
                       {whole, Tensor::list(Ints{first}), Tensor::list(Ints{first + *wanted}),
                        Tensor::list(Ints{extent - whole.shape().begin()})});
}

/// Whether an output grows only by rows: along its first axis, or along one that is just the batch.
bool grows_by_rows(const Shape& few, const Shape& many, int64_t few_rows, int64_t many_rows) {
  if (few == many) return true;
  if (few.size() != many.size()) return false;
  const size_t axis = std::ranges::mismatch(few, many).in1 - few.begin();
  Shape grown = few;
  grown[axis] = few[axis] * many_rows / few_rows;
  return grown == many && (axis == 0 || few[axis] == few_rows);
}

/// `inputs` with other values, bar the rows that `ends` has at one end.
Tensors with_other_rows(const Tensors& inputs, const Tensors& ends, bool is_last) {
  Tensors changed;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string_view own = inputs[i].bytes();
    const std::string_view kept = ends[i].bytes();
    const bool is_zero =
        own.find_first_not_of('\0') == std::string_view::npos;  // see with_valid_indices()
    std::string bytes(is_zero ? own : data::random_tensor(inputs[i].type(), ~i).bytes());
    bytes.replace(is_last ? own.size() - kept.size() : 0, kept.size(), kept);
    changed.emplace_back(inputs[i].type(), bytes);
  }
  return changed;
}

execute::SignalToNoise difference(const Tensor& a, const Tensor& b) {
  execute::SignalToNoise sums;
  sums.add(a.as_vector<float>(), b.as_vector<float>());
  return sums;
}

}  // namespace

bool accepts(const Graph& graph, const std::vector<Shape>& shapes) {
  try {
    passes::bind_shapes(graph, shapes);
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInput) throw;
    return false;
  }
}

std::optional<std::vector<Shape>> with_accepted_extent(const Graph& graph,
                                                       std::vector<Shape> shapes) {
  if (std::ranges::all_of(shapes, [](const Shape& shape) { return is_static(shape); }))
    return shapes;
  for (const int64_t extent :
       {256, 224, 128, 64, 32, 16, 8, 4, 3, 2, 1, 77, 299, 384, 512, 640, 1024, 16000}) {
    std::vector<Shape> tried = shapes;
    for (Shape& shape : tried) std::ranges::replace(shape, kUnknown, extent);
    if (accepts(graph, tried)) return tried;
  }
  return std::nullopt;
}

bool reaches_an_output(const Graph& graph, const Dim& batch) {
  return std::ranges::any_of(graph.outputs(), [&](const Port& port) {
    return std::ranges::count(dims_of(port.value), batch) > 0;
  });
}

bool keeps_rows_apart(const Graph& graph, const std::vector<Shape>& few,
                      const std::vector<Shape>& many) {
  const auto [few_shape, many_shape] = std::ranges::mismatch(few, many);
  if (few_shape == few.end()) return true;
  const Probe small(graph, few);
  const Probe large(graph, many);
  Signature signature = signature_of(graph.inputs());
  for (size_t i = 0; i < many.size(); ++i) signature[i].type.shape = many[i];
  const Tensors inputs = data::with_valid_indices(
      data::random_tensors(signature), [&](const Tensors& tried) { large.engine->run(tried); });
  const Tensors together = large.engine->run(inputs);
  for (const bool is_last : {false, true}) {
    Tensors ends;
    for (const Tensor& input : inputs) ends.push_back(end_of(input, few[ends.size()], is_last));
    const Tensors alone = small.engine->run(ends);
    const Tensors among_others = large.engine->run(with_other_rows(inputs, ends, is_last));
    if (alone.size() != together.size()) return false;
    for (size_t i = 0; i < alone.size(); ++i) {
      const Shape& shape = alone[i].shape();
      if (!grows_by_rows(shape, together[i].shape(), few_shape->at(0), many_shape->at(0)))
        return false;
      const Tensor own = end_of(together[i], shape, is_last);
      if (!large.shares_scales && own.bytes() != end_of(among_others[i], shape, is_last).bytes())
        return false;
      // Sums in another order differ a little, but far less than two samples' results do.
      const execute::SignalToNoise error = difference(alone[i], own);
      const double allowed = 0.1 * difference(own, end_of(together[i], shape, !is_last)).noise() +
                             (large.shares_scales ? 1e-2 : 1e-6) * error.signal();
      if (i < small.scores && error.noise() > allowed) return false;
    }
  }
  return true;
}

}  // namespace quantc::driver
