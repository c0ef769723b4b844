#include "passes/bind_shapes.h"
#include "testing/onnx_text.h"

// Shape arithmetic, as exporters write it, gives every dimension that can be known.

namespace quantc::testing {
namespace {

std::vector<std::string> output_shapes(const Graph& graph) {
  std::vector<std::string> shapes;
  for (const Port& port : graph.outputs()) shapes.push_back(to_string(port.value->shape()));
  return shapes;
}

TEST(OpenShapes, AClassTokenAndHeadsBesideAnOpenBatch) {
  Graph graph = import_text(17, R"((float[N,4,6] x) => (tokens, heads, merged)
      <int64[1] zero = {0}, int64[2] rest = {-1, -1}, int64[3] ones = {1, 1, 1}, int64 minus = {-1},
       int64[3] split = {-1, 2, 3}, int64[1] two = {2}, float[1,1,1] token = {7.0}, int64[3] repeats = {1, 1, 6}> {
    shape = Shape(x)
    batch = Gather(shape, zero)
    asked = Concat<axis = 0>(batch, rest)
    keeps = Equal(asked, minus)
    wanted = Where(keeps, ones, asked)
    row = Tile(token, repeats)
    first = Expand(row, wanted)
    tokens = Concat<axis = 1>(first, x)
    normal = Softmax(tokens)
    by_head = Concat<axis = 0>(batch, split)
    parted = Reshape(normal, by_head)
    heads = Transpose<perm = [0, 2, 1, 3]>(parted)
    both = Mul(batch, two)
    five = Constant<value = int64[2] {5, -1}>()
    flat = Concat<axis = 0>(both, five)
    merged = Reshape(heads, flat)
  })");
  EXPECT_THAT(output_shapes(graph), ElementsAre("?x5x6", "?x2x5x3", "?x5x3"));
  EXPECT_EQ(to_string(run_everywhere(graph, {counting({3, 4, 6})})[2].shape()), "6x5x3");
  run_all_passes(graph);
  EXPECT_THAT(output_shapes(graph), ElementsAre("?x5x6", "?x2x5x3", "?x5x3"));
}

TEST(OpenShapes, InputsShareDimensionsByNameAndPositionsAreCutToLength) {
  const Graph graph =
      import_text(17, R"((float[N,S,4] x, float[N,S,1] mask, float[1,9,4] table) => (y)
      <int64[1] zero = {0}, int64[1] one = {1}, int64[2] split = {-1, 2}> {
    length = Shape<start = 1, end = 2>(x)
    positions = Slice(table, zero, length, one)
    sum = Add(positions, x)
    masked = Mul(mask, sum)
    lead = Shape<end = 2>(x)
    wanted = Concat<axis = 0>(lead, split)
    y = Reshape(masked, wanted)
  })");
  EXPECT_THAT(output_shapes(graph), ElementsAre("?x?x2x2"));
}

TEST(OpenShapes, ResizeKeepsItsChannelsWhenItsSizeIsComputed) {
  const Graph graph = import_text(
      17,
      R"((float[1,3,H,W] x) => (sized, scaled) <float half = {0.5}, float[2] ones = {1.0, 1.0}> {
    lead = Shape<end = 2>(x)
    image = Shape<start = 2>(x)
    before = Cast<to = 1>(image)
    after = Mul(before, half)
    whole = Cast<to = 7>(after)
    sizes = Concat<axis = 0>(lead, whole)
    sized = Resize(x, , , sizes)
    ratio = Div(after, before)
    scales = Concat<axis = 0>(ones, ratio)
    scaled = Resize(x, , scales)
  })");
  EXPECT_THAT(output_shapes(graph), ElementsAre("1x3x?x?", "1x3x?x?"));
  EXPECT_THAT(output_shapes(passes::bind_shapes(graph, {{1, 3, 5, 8}})),
              ElementsAre("1x3x2x4", "1x3x2x4"));
}

TEST(OpenShapes, AShapeThatDependsOnTheDataIsRefusedAtImport) {
  for (const std::string call : {"Reshape(x, n)", "Expand(x, n)", "Tile(x, n)", "TopK(x, n)",
                                 "ConstantOfShape(n)", "Range(n, n, n)"}) {
    expect_error(ErrorKind::kInput,
                 {"node '" + call.substr(0, call.find('(')) + "_0'", "'n'", "depends on the data"},
                 [&] { import_text(17, "(float[4] x, int64[1] n) => (y) { y = " + call + " }"); });
  }
}

}  // namespace
}  // namespace quantc::testing
