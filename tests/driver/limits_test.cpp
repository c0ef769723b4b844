// Files that ask for too much, or are not what they seem.

#include <onnx/onnx_pb.h>

#include "onnx/export.h"
#include "testing/demo_commands.h"
#include "testing/graphs.h"

namespace quantc::testing {
namespace {

class Limits : public DemoCommands {
 protected:
  void expect_quick_refusal(const Arguments& arguments, const std::string& words) const {
    Arguments command{"prlimit", "--cpu=20"};
#ifndef __SANITIZE_ADDRESS__  // which reserves terabytes
    command.emplace_back("--data=1500000000");
#endif
    command.insert(command.end(), {program_path("quantc"), "--threads", "2"});
    command.insert(command.end(), arguments.begin(), arguments.end());
    const ProcessResult result = run_process(command, at(""));
    EXPECT_EQ(result.status, 3) << result.errors;
    EXPECT_THAT(result.errors, HasSubstr(words));
  }

  static onnx::ModelProto small_proto() {
    Net net;
    onnx::ModelProto model;
    model.ParseFromString(onnx_io::export_onnx(net.finish({net.relu(net.input({2}))})));
    return model;
  }
};

TEST_F(Limits, FoldingStopsShortOfHugeConstantsAndProducts) {
  const auto expect_refused = [&](const std::function<Value*(Net&)>& constant) {
    Net net;
    Value* total = net.add("ReduceMax", {constant(net)});
    put("big.onnx", onnx_io::export_onnx(net.finish({net.add("Add", {net.input({1, 1}), total})})));
    expect_quick_refusal({"inspect", "big.onnx"}, "limit of 1 GiB");
  };
  const auto ones = [](Net& net, int64_t side) {
    return net.add("Expand", {net.scalar(1), net.ints({side, side})});
  };
  expect_refused([&](Net& net) { return ones(net, 40'000); });
  expect_refused([&](Net& net) { return net.add("MatMul", {ones(net, 5000), ones(net, 5000)}); });
}

TEST_F(Limits, SizesCountsAndNestingAreBounded) {
  onnx::ModelProto wide = small_proto();
  auto& type = *wide.mutable_graph()->mutable_input(0)->mutable_type()->mutable_tensor_type();
  type.mutable_shape()->mutable_dim(0)->set_dim_value(int64_t{1} << 40);
  put("wide.onnx", wide.SerializeAsString());
  expect_quick_refusal({"inspect", "wide.onnx"}, "2147483647");

  onnx::ModelProto many = small_proto();
  for (int i = 0; i < 200'000; ++i) many.mutable_graph()->add_node();
  put("many.onnx", many.SerializeAsString());
  expect_quick_refusal({"inspect", "many.onnx"}, "the limit is 200000");

  put("deep.json", std::string(1'000'000, '['));
  expect_quick_refusal(quantizing({"--calib-cache", "deep.json"}), "nests deeper");
  expect_quick_refusal({"compile", "m.onnx", "-o", "d/", "--tuning-log", "deep.json"},
                       "nests deeper");
  put("huge.ppm", "P6 20000 20000 255 ");
  expect_quick_refusal({"run", "m.onnx", "huge.ppm"}, "outside the limits");
}

TEST_F(Limits, OtherKindsOfFileAreNamed) {
  using namespace std::string_literals;
  for (const auto& [bytes, kind] :
       {std::pair{"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n"s,
                  "Git LFS pointer"},
        {"PK\3\4\0\0\b\barchive/data.pkl"s, "PyTorch checkpoint"},
        {"\x80\2\x8a\nl\xfc\x9c"s, "PyTorch checkpoint"},
        {"\x89HDF\r\n"s, "Keras"},
        {"\x40\0\0\0\0\0\0\0{\"weight\":"s, "safetensors"},
        {"<!DOCTYPE html>"s, "web page"}}) {
    put("model.onnx", bytes);
    expect_refusal(3, {"inspect", "model.onnx"}, {"model.onnx", kind});
  }
}

}  // namespace
}  // namespace quantc::testing
