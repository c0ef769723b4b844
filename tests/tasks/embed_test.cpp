#include "testing/small_models.h"

namespace quantc::testing {
namespace {

using Encoder = SmallModels;

TEST_F(Encoder, IsPooledUnderItsMaskAndJudgedByCosine) {
  const auto save_as = [&](const char* name, const char* factors) {
    put(name,
        onnx_from_text(
            17, fmt::format(R"((float[1,3,2] x, int64[1,3] attention_mask) => (last_hidden_state)
        <float[2] w = {{{}}}> {{ last_hidden_state = Mul(x, w) }})",
                            factors))
            .SerializeAsString());
  };
  save_as("m.onnx", "1.0, 1.0");
  save_as("other.onnx", "1.0, 0.0");
  write_npz(
      at("s.npz"), {"x", "attention_mask"},
      {Tensor::of<float>({1, 3, 2}, {6, 0, 0, 8, 99, 99}), Tensor::of({1, 3}, Ints{1, 1, 0})});
  EXPECT_EQ(json({"run", "m.onnx", "--input", "s.npz"})["results"][0]["embedding"], Json({3, 4}));
  const Arguments measuring{"eval",   "other.onnx", "--baseline", "m.onnx",
                            "--data", "s.npz",      "--max-drop", "39"};
  EXPECT_NEAR(json(measuring, 4)["cosine"], 0.6, 1e-6);
  EXPECT_NEAR(json(with(measuring, {"--pool", "cls"}))["cosine_min"], 1, 1e-6);
}

}  // namespace
}  // namespace quantc::testing
