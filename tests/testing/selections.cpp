#include "testing/selections.h"

#include "data/tensors/random_tensor.h"
#include "support/text.h"

namespace quantc::testing {
namespace {

/// In each, `$` is the result, and the start of any name of its own.
// NOLINTBEGIN(bugprone-suspicious-missing-comma): long ones take two lines
const std::vector<std::string> kTails{
    "$ = Identity(positions)",
    "$ = Transpose(rows)",
    "$ = Add(rows, row)",
    "$c = Unsqueeze(first, one) $ = Sub($c, first)",
    "$ = ReduceSum<keepdims = 0>(rows, zero)",
    "$ = ReduceProd<axes = [0]>(rows)",
    "$ = ReduceMean<axes = [1]>(rows)",
    "$ = ReduceMean<axes = [0]>(more)",
    "$n = Sub(more, nine) $ = ReduceMax($n)",
    "$n = Add(more, nine) $ = ReduceMin<axes = [0]>($n)",
    "$n = Sub(more, nine) $ = ArgMax($n)",
    "$ = Softmax<axis = 0>(more)",
    "$ = CumSum<reverse = 1>(more, nought)",
    "$ = MatMul(rows, square)",
    "$ = Concat<axis = 0>(rows, x, rows)",
    "$ = Concat<axis = 1>(rows, rows)",
    "$t = Transpose(more) $ = Reshape($t, last)",
    "$ = Slice(more, one, far, zero)",
    "$ = Slice(more, last, back, zero, last)",
    "$ = Slice(x, zero, count)",
    "$ = Gather(more, last)",
    "$ = Pad(more, pads, nine)",
    "$ = Tile(rows, twice)",
    "$s = Concat<axis = 0>(count, one) $ = Expand(row, $s)",
    "$ = ConstantOfShape<value = float[1] {3.0}>(count)",
    "$n = Squeeze(count) $ = Range(nought, $n, unit)",
    "$n = Shape<end = 1>(more) $k = Min($n, three) $, $i = TopK<axis = 0>(more, $k)",
    "$i = Transpose(positions) $n = Neg(rows) $ = ScatterND(x, $i, $n)",
    "$i = Transpose(positions) $ = GatherND(x, $i)",
    "$ = ScatterElements<reduction = \"add\">(column, chosen, first)",
    "$l = Less(rows, none) $ = NonZero($l)",
    "$b = Unsqueeze(more, zero) $t = Transpose(more) $s = Slice($t, zero, three) "
    "$u = Unsqueeze($s, zero) $ = NonMaxSuppression($b, $u, three, overlap)",
    "$a = Abs(rows) $c = CumSum($a, unit) $r = Mul($c, nine) $p = Unsqueeze(x, both) $i = "
    "Mul(chosen, nought) "
    "$ = RoiAlign<output_height = 2, spatial_scale = 0.4>($p, $r, $i)",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

}  // namespace

onnx::ModelProto selection_model(int known) {
  std::vector<std::string> outputs;
  std::string body = known > 0 ? "" : "keeps = Greater(scores, none) positions = NonZero(keeps)";
  body += R"(
      chosen = Squeeze(positions, zero)
      count = Shape(chosen)
      rows = Gather(x, chosen)
      more = Concat<axis = 0>(rows, row)
      column = Gather<axis = 1>(x, nought)
      first = Gather<axis = 1>(rows, nought)
      square = Slice(x, zero, four))";
  for (const std::string& tail : kTails)
    body += "\n" + replaced(tail, "$", outputs.emplace_back(fmt::format("y{}_", outputs.size())));
  return onnx_from_text(
      17, fmt::format(R"((float[6,4] x, {}) => ({})
      <float none = {{0.0}}, float nine = {{9.0}}, float[1,4] row = {{0.5, -0.5, 0.25, 0.75}},
       float[1] overlap = {{0.1}}, int64 nought = {{0}}, int64 unit = {{1}}, int64[1] zero = {{0}},
       int64[1] one = {{1}}, int64[1] three = {{3}}, int64[1] four = {{4}}, int64[1] last = {{-1}},
       int64[1] far = {{99}}, int64[1] back = {{-99}}, int64[2] twice = {{1, 2}},
       int64[2] both = {{0, 1}}, int64[4] pads = {{1, 0, 2, 1}}> {{ {} }})",
                      known > 0 ? fmt::format("int64[1,{}] positions", known) : "float[6] scores",
                      join(outputs, ", "), body));
}

Tensors selection_inputs(unsigned rows) {
  std::vector<float> scores(6);
  for (size_t i = 0; i < scores.size(); ++i) scores[i] = (rows >> i & 1U) != 0 ? 1 : -1;
  return {data::random_tensor({DType::kF32, {6, 4}}, rows), Tensor::list(scores)};
}

}  // namespace quantc::testing
