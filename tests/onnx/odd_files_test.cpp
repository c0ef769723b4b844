#include <sys/resource.h>

#include <fstream>

#include "data/tensors/npy.h"
#include "onnx/export.h"
#include "onnx/import.h"
#include "testing/onnx_text.h"

namespace quantc::testing {
namespace {

template <class T>
void store_as(onnx::TensorProto& tensor, int code, const std::vector<T>& elements) {
  tensor.clear_float_data();
  tensor.set_data_type(code);
  tensor.set_raw_data(elements.data(), elements.size() * sizeof(T));
}

TEST(OddFiles, Ir3ListsItsWeightsAsInputs) {
  onnx::ModelProto model = onnx_from_text(
      7, "(float[2] w, float[2] x) => (float y) <float[2] w = {3.0, 4.0}> { y = Mul(x, w) }");
  model.set_ir_version(3);
  const Graph graph = import_proto(model);
  ASSERT_EQ(graph.inputs().size(), 1);
  EXPECT_THAT(first_result(graph, {counting({2})}), ElementsAre(3, 8));
}

TEST(OddFiles, Float16KeepsItsPortsAndComputesInFloat32) {
  onnx::ModelProto model =
      onnx_from_text(17, R"((float16[2] x) => (float16 y, float16 x) <float[2] w = {0.0, 0.0}> {
    product = Mul(x, w)
    narrow = Cast<to = 10>(product)
    y = Div(narrow, w) })");
  store_as(*model.mutable_graph()->mutable_initializer(0), onnx::TensorProto::FLOAT16,
           std::vector{Half(60000), Half(3)});
  const Tensor x = data::parse_npy(data::to_npy(Tensor::list<Half>({Half(1000), Half(0.1F)})));
  expect_identical(run_everywhere(import_proto(model), {x}), {x, x});
}

TEST(OddFiles, Float64AndBfloat16WeightsBecomeFloat32) {
  onnx::ModelProto model = onnx_from_text(
      17, R"((float[2] x) => (float y) <float[2] a = {0.0, 0.0}, float[2] b = {0.0, 0.0}> {
    wide = Cast<to = 11>(x)
    sum = Add(wide, a)
    narrow = Cast<to = 16>(sum)
    product = Mul(narrow, b)
    y = Cast<to = 1>(product) })");
  store_as(*model.mutable_graph()->mutable_initializer(0), onnx::TensorProto::DOUBLE,
           std::vector{0.5, -4.0});
  store_as<uint16_t>(*model.mutable_graph()->mutable_initializer(1), onnx::TensorProto::BFLOAT16,
                     {0x4000, 0xBFC0});
  EXPECT_THAT(first_result(import_proto(model), {counting({2})}), ElementsAre(3, 3));
  expect_error(ErrorKind::kInput, {"output 'y'", "float64"},
               [] { import_text(17, "(float[2] x) => (double y) { y = Cast<to = 11>(x) }"); });
}

TEST(OddFiles, AnEmptyInputPassesThrough) {
  const Graph graph = import_text(
      17,
      R"((float[0,2] x, float[1,2] z) => (float y, float total) <float[2,2] w = {1.0, 2.0, 3.0, 4.0}> {
    product = MatMul(x, w)
    shares = Softmax(product)
    y = Concat<axis = 0>(shares, z)
    total = ReduceSum<keepdims = 0>(x) })");
  expect_identical(run_everywhere(graph, {counting({0, 2}), counting({1, 2})}),
                   {counting({1, 2}), Tensor::scalar(0.0F)});
}

class SlowExternalData : public InFolder {};

TEST_F(SlowExternalData, OverTwoGigabytesAreHeldOnce) {
  constexpr int64_t kCount = 300'000'000;
  constexpr int64_t kBytes = kCount * sizeof(float);
  onnx::ModelProto model =
      onnx_from_text(17, R"((int64 i) => (float y) <float[1] a = {0.0}, float[1] b = {0.0}> {
    first = Gather(a, i)
    second = Gather(b, i)
    y = Add(first, second) })");
  std::ofstream file(at("m.data"), std::ios::binary);  // sparse: only two elements are written
  for (const int index : {0, 1}) {
    onnx::TensorProto& tensor = *model.mutable_graph()->mutable_initializer(index);
    tensor.clear_float_data();
    tensor.set_dims(0, kCount);
    tensor.set_data_location(onnx::TensorProto::EXTERNAL);
    for (const auto& [key, value] : std::map<std::string, std::string>{
             {"location", "m.data"}, {"offset", std::to_string(index * kBytes)}}) {
      auto& entry = *tensor.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
    file.seekp((index + 1) * kBytes - 4) << Tensor::scalar(index == 0 ? 3.0F : 4.0F).bytes();
  }
  file.close();
  const auto peak_bytes = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return int64_t{usage.ru_maxrss} * 1024;
  };
  const int64_t before = peak_bytes();
  const Graph graph = onnx_io::import_onnx(put("m.onnx", model.SerializeAsString())).graph;
  expect_identical(run_plainly(graph, {Tensor::scalar<int64_t>(-1)}), {Tensor::scalar(7.0F)});
  expect_error(ErrorKind::kInput, {"2 GB"}, [&] { onnx_io::export_onnx(graph); });
  EXPECT_LT(peak_bytes() - before, 2 * kBytes + kBytes / 2);
}

}  // namespace
}  // namespace quantc::testing
