#include <cmath>

#include "testing/kernel_sweep.h"

namespace quantc::testing {
namespace {

class IndexSweep : public Net {
 public:
  Value* indices(const Shape& shape, int extent) {
    Ints values(element_count(shape));
    std::ranges::generate(values, [&] { return between(-extent, extent - 1); });
    return constant(Tensor::of(shape, values));
  }

  void add_rankings(Value* x, int64_t axis, int64_t kept) {
    for (const int first : {0, 1}) {
      std::ranges::copy(
          Builder(graph, "best")
              .add_with_results(2, "TopK", {x, ints({kept})}, {{"axis", axis}, {"largest", first}}),
          std::back_inserter(outputs));
      for (const char* op : {"ArgMax", "ArgMin"})
        outputs.push_back(add(op, {x}, {{"axis", axis}, {"select_last_index", first}}));
    }
  }

  void add_suppression(int64_t batch, int64_t classes, int64_t boxes, int64_t most, int centred) {
    outputs.push_back(add("NonMaxSuppression",
                          {input({batch, boxes, 4}),
                           add("Round", {add("Mul", {input({batch, classes, boxes}), scalar(50)})}),
                           ints({most}), floats({1}, {0.3F}), floats({1}, {-20})},
                          {{"center_point_box", centred}}));
  }

  void add_scatters(const std::string& reduction) {
    const Attributes how{{"reduction", reduction}};
    outputs.push_back(
        add("ScatterND", {input({9, 7, 11}), indices({40, 2}, 7), input({40, 11})}, how));
    outputs.push_back(
        add("ScatterElements", {input({5, 70}), indices({12, 60}, 5), input({12, 60})}, how));
  }

  Values outputs;
};

}  // namespace

Graph index_sweep() {
  IndexSweep n;
  Value* odd = n.floats({1, 7}, {NAN, -0.0F, 0, INFINITY, -NAN, -INFINITY, 0});
  n.add_rankings(n.add("Concat", {n.input({1, 1500}), odd}, {{"axis", 1}}), 1, 800);
  n.add_rankings(n.input({2, 300, 3}, DType::kS8), 1, 70);
  n.add_rankings(n.input({6, 5}, DType::kS64), 0, 6);
  n.add_suppression(2, 3, 700, 40, 0);
  n.add_suppression(1, 1, 90, 1000, 1);
  for (const char* reduction : {"none", "add", "mul"}) n.add_scatters(reduction);
  Value* table = n.input({3, 20, 21}, DType::kU8);
  Value* many = n.input({2, 1300, 40});
  n.outputs.insert(n.outputs.end(),
                   {n.add("Gather", {table, n.indices({4, 5}, 20)}, {{"axis", 1}}),
                    n.add("GatherND", {table, n.indices({6, 2}, 3)}),
                    n.add("GatherElements", {many, n.indices({2, 9, 33}, 1300)}, {{"axis", 1}}),
                    n.add("ReduceMax", {many}, {{"axes", Ints{1}}}),
                    n.add("ReduceMin", {table}, {{"axes", Ints{0, 2}}}),
                    n.add("ReduceSum", {n.input({3, 2000}, DType::kS64), n.ints({1})})});
  std::ranges::copy(
      Builder(n.graph, "range").add_with_results(3, "DynamicQuantizeLinear", {many}, {}),
      std::back_inserter(n.outputs));
  return realized(n.finish(n.outputs));
}

}  // namespace quantc::testing
