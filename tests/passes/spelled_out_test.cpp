// Forms that exporters write in place of one operator, and layout transposes.

#include "passes/simplify.h"
#include "testing/environment.h"
#include "testing/graphs.h"

namespace quantc::testing {
namespace {

using Spelling = std::function<Value*(Net&, Value*)>;

/// The operators that are left, once the values are checked.
Ops simplified_ops(const Spelling& spell, const Shape& shape = {kUnknown, 5, 40}, float size = 8) {
  Net net;
  Graph graph = net.finish({spell(net, net.input(shape))});
  Tensors inputs = random_inputs(graph);
  for (float& value : inputs[0].mutable_values<float>()) value *= size;
  const Tensors expected = run_plainly(graph, inputs);
  run_all_passes(graph);
  expect_close(run_plainly(graph, inputs), expected, 2e-5F);
  return ops_of(graph);
}

Value* by(Net& n, const char* op, Value* x, float number) {
  return n.add(op, {x, n.scalar(number)});
}
Value* product(Net& n, Value* a, Value* b) { return n.add("Mul", {a, b}); }
Value* ramp(Net& n, Value* x, float top = 6) {
  return n.add("Clip", {by(n, "Add", x, 3), n.scalar(0), n.scalar(top)});
}
Value* erf_gate(Net& n, Value* x) {
  return by(n, "Add", n.add("Erf", {by(n, "Div", x, 1.4142135F)}), 1);
}

TEST(SpelledOut, ActivationsBecomeOneNodeInAnyOrder) {
  const std::vector<std::pair<std::string, Spelling>> spellings{
      {"Swish", [](Net& n, Value* x) { return product(n, n.add("Sigmoid", {x}), x); }},
      {"Swish",
       [](Net& n, Value* x) { return product(n, x, n.add("Sigmoid", {by(n, "Mul", x, 1.702F)})); }},
      {"Swish",
       [](Net& n, Value* x) {
         return n.add("Div", {x, by(n, "Add", n.add("Exp", {n.add("Neg", {x})}), 1)});
       }},
      {"HardSwish", [](Net& n, Value* x) { return by(n, "Div", product(n, x, ramp(n, x)), 6); }},
      {"HardSwish", [](Net& n, Value* x) { return product(n, by(n, "Div", ramp(n, x), 6), x); }},
      {"HardSwish",
       [](Net& n, Value* x) { return product(n, by(n, "Mul", x, 1.0F / 6), ramp(n, x)); }},
      {"HardSwish",
       [](Net& n, Value* x) {
         return product(n, x, n.add("HardSigmoid", {x}, {{"alpha", 1.0F / 6}}));
       }},
      {"HardSigmoid", [](Net& n, Value* x) { return by(n, "Div", ramp(n, x), 6); }},
      {"Gelu", [](Net& n, Value* x) { return by(n, "Mul", product(n, x, erf_gate(n, x)), 0.5F); }},
      {"Gelu", [](Net& n, Value* x) { return product(n, by(n, "Mul", x, 0.5F), erf_gate(n, x)); }},
      {"Gelu",
       [](Net& n, Value* x) {
         Value* cubic = n.add("Add", {x, by(n, "Mul", by(n, "Pow", x, 3), 0.044715F)});
         return product(n, by(n, "Mul", x, 0.5F),
                        by(n, "Add", n.add("Tanh", {by(n, "Mul", cubic, 0.7978846F)}), 1));
       }},
      {"Clip", [](Net& n, Value* x) { return by(n, "Min", n.relu(x), 6); }},
      {"Relu", [](Net& n, Value* x) { return by(n, "Max", x, 0); }},
      {"LeakyRelu",
       [](Net& n, Value* x) {
         return n.add("Max", {by(n, "Mul", x, 0.1F), x});
       }},
      {"LeakyRelu", [](Net& n, Value* x) { return by(n, "PRelu", x, 0.25F); }}};
  for (const auto& [op, spell] : spellings) EXPECT_THAT(simplified_ops(spell), ElementsAre(op));
}

TEST(SpelledOut, ANearMissStaysAsItIs) {
  using ::testing::Contains;
  EXPECT_THAT(simplified_ops([](Net& n, Value* x) { return product(n, n.add("Tanh", {x}), x); }),
              Contains("Tanh"));
  EXPECT_THAT(simplified_ops([](Net& n, Value* x) { return n.add("Neg", {n.relu(x)}); }),
              Contains("Neg"));
  EXPECT_THAT(simplified_ops([](Net& n, Value* x) {
                return by(n, "Div", product(n, x, ramp(n, x, 5.9F)), 6);
              }),
              Contains("Clip"));
  EXPECT_THAT(
      simplified_ops(
          [](Net& n, Value* x) { return by(n, "Min", product(n, x, n.add("Sigmoid", {x})), 500); },
          {99}, 1000),
      ElementsAre("Swish", "Clip"));
  EXPECT_THAT(simplified_ops([](Net& n, Value* x) {
                return product(n, by(n, "Add", x, 0.01F), n.add("Sigmoid", {x}));
              }),
              Contains("Sigmoid"));
}

TEST(SpelledOut, LayerNormTakesItsScaleAndShiftAlong) {
  for (const bool by_reciprocal : {false, true}) {
    const auto spell = [=](Net& n, Value* x) {
      const Attributes last{{"axes", Ints{-1}}};
      Value* centred = n.add("Sub", {x, n.add("ReduceMean", {x}, last)});
      Value* square = by_reciprocal ? product(n, centred, centred) : by(n, "Pow", centred, 2);
      Value* deviation = n.add("Sqrt", {by(n, "Add", n.add("ReduceMean", {square}, last), 0.5F)});
      Value* standard = by_reciprocal ? product(n, n.add("Reciprocal", {deviation}), centred)
                                      : n.add("Div", {centred, deviation});
      return n.add("Add", {product(n, standard, n.random({40})), n.random({40})});
    };
    EXPECT_THAT(simplified_ops(spell), ElementsAre("LayerNormalization"));
  }
}

TEST(SpelledOut, Softmax) {
  const auto spell = [](Net& n, Value* x) {
    Value* powers = n.add("Exp", {n.add("Sub", {x, n.add("ReduceMax", {x}, {{"axes", Ints{1}}})})});
    return n.add("Div", {powers, n.add("ReduceSum", {powers, n.ints({1})})});
  };
  EXPECT_THAT(simplified_ops(spell), ElementsAre("Softmax"));
}

TEST(LayoutTransposes, CancelAcrossAResidualBlock) {
  const auto spell = [](Net& n, Value* x) {
    const auto wrapped_conv = [&](Value* y) {
      Value* first = n.add("Transpose", {y}, {{"perm", Ints{0, 3, 1, 2}}});
      return n.add("Transpose", {n.conv(first, 4, 3, {{"pads", Ints(4, 0)}})},
                   {{"perm", Ints{0, 2, 3, 1}}});
    };
    Value* stem = n.relu(product(n, wrapped_conv(x), n.random({4}, 0.5F, 1)));
    Value* body = wrapped_conv(n.add("Pad", {stem, n.ints({0, 2, 1, 0, 0, 0, 1, 0})}));
    return n.add("ReduceMean", {n.add("Add", {body, stem})},
                 {{"axes", Ints{1, 2}}, {"keepdims", 0}});
  };
  EXPECT_THAT(
      simplified_ops(spell, {kUnknown, 7, 9, 3}),
      ElementsAre("Transpose", "Conv", "Relu", "Conv", "Add", "GlobalAveragePool", "Flatten"));
}

TEST(Padding, JoinsAMaxPoolOnlyWhereNothingIsNegative) {
  for (const bool after_relu : {false, true}) {
    const auto spell = [=](Net& n, Value* x) {
      Value* padded = n.add("Pad", {after_relu ? n.relu(x) : x, n.ints({0, 0, 1, 1, 0, 0, 1, 0})});
      return n.add("MaxPool", {padded}, {{"kernel_shape", Ints{2, 2}}});
    };
    EXPECT_THAT(simplified_ops(spell, {1, 2, 5, 5}),
                ElementsAre(after_relu ? "Relu" : "Pad", "MaxPool"));
  }
}

}  // namespace
}  // namespace quantc::testing
