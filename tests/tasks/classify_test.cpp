#include "testing/small_models.h"

namespace quantc::testing {
namespace {

class SingleScore : public SmallModels {
 protected:
  /// Positive for a bright image. For the dark one of class 1 it is 0.24, under a probability's
  /// threshold.
  Value* add_logit() {
    for (const auto& [name, level] :
         {std::pair{"dark/a", 1}, {"dark/b", 4}, {"light/a", 7}, {"light/b", 11}, {"light/c", 2}})
      put_image_of_class(fmt::format("photos/{}.png", name), level);
    Value* level = net_.add(
        "Conv", {net_.input({1, 3, 4, 4}), net_.floats({1, 3, 4, 4}, std::vector(48, 0.1F)),
                 net_.floats({1}, {-2.4F})});
    return net_.add("Flatten", {level});
  }

  void expect_two_classes(const Arguments& flags) const {
    const Json result = json(with({"quantize", "m.onnx", "--preprocess", "unit", "--calib",
                                   "photos", "--data", "photos", "-o", "q.onnx"},
                                  flags));
    EXPECT_EQ(result["top1"], 80);
    EXPECT_EQ(result["baseline_top1"], 80);
    const Json top = json({"run", "q.onnx", "photos/light/a.png", "--labels",
                           put("names.txt", "dark\nlight\n")})["results"][0]["top"];
    EXPECT_EQ(top[0]["label"], "light");
    EXPECT_NEAR(top[1]["probability"], 0.44, 0.01);
  }
};

TEST_F(SingleScore, FromASigmoidIsTwoClasses) {
  save({net_.add("Sigmoid", {add_logit()})});
  expect_two_classes({});
}

TEST_F(SingleScore, WithoutOneIsALogitIfTheTaskIsNamed) {
  save({add_logit()});
  expect_refusal(2, {"eval", "m.onnx", "--preprocess", "unit", "--data", "photos"}, {"--task"});
  expect_two_classes({"--task", "classify"});
}

}  // namespace
}  // namespace quantc::testing
