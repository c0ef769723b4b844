// A real detector keeps its boxes.

#include "driver/runner.h"
#include "testing/peer_commands.h"

namespace quantc::testing {
namespace {

struct Box {
  std::array<float, 4> edges;  ///< Left, top, right, bottom.
  ptrdiff_t kind;
  float score;

  float area() const { return (edges[2] - edges[0]) * (edges[3] - edges[1]); }
  bool matches(const Box& other) const {
    const auto shared = [&](size_t low) {
      return std::max(0.0F, std::min(edges.at(low + 2), other.edges.at(low + 2)) -
                                std::max(edges.at(low), other.edges.at(low)));
    };
    const float both = shared(0) * shared(1);
    return kind == other.kind && both > 0.5F * (area() + other.area() - both);
  }
};

/// YOLOX's rows: an offset from the cell, a log size, a confidence and 80 class scores.
std::vector<Box> boxes_over(float threshold, const Tensor& output) {
  std::vector<Box> found;
  auto rest = output.values<float>();
  for (const int stride : {8, 16, 32}) {
    const int side = 416 / stride;
    for (int cell = 0; cell < side * side; ++cell, rest = rest.subspan(85)) {
      const auto scores = rest.subspan(5, 80);
      const auto best = std::ranges::max_element(scores);
      const auto pixels = static_cast<float>(stride);
      const std::div_t place = std::div(cell, side);
      const float x = (rest[0] + static_cast<float>(place.rem)) * pixels;
      const float y = (rest[1] + static_cast<float>(place.quot)) * pixels;
      const float across = std::exp(rest[2]) * pixels / 2;
      const float down = std::exp(rest[3]) * pixels / 2;
      if (rest[4] * *best > threshold)
        found.push_back(
            {{x - across, y - down, x + across, y + down}, best - scores.begin(), rest[4] * *best});
    }
  }
  std::ranges::stable_sort(found, std::greater(), &Box::score);
  std::vector<Box> kept;
  for (const Box& box : found) {
    if (std::ranges::none_of(kept, [&](const Box& better) { return better.matches(box); }))
      kept.push_back(box);
  }
  return kept;
}

using SlowDetector = PeerCommands;

TEST_F(SlowDetector, YoloxKeepsItsConfidentBoxes) {
  const fs::path model = path_from_environment("QUANTC_FOREIGN_DIR") / "yolox_nano.onnx";
  if (!has_peers() || !fs::exists(model))
    GTEST_SKIP() << "it needs QUANTC_FOREIGN_DIR and QUANTC_IMAGES_DIR";
  const Json result =
      json({"quantize", model, "--calib", photographs() / "calib", "--calib-samples", "128", "-o",
            "q.onnx", "--preprocess", "raw", "--fit", "letterbox", "--channel-order", "bgr"});
  EXPECT_GE(result["int8_macs_percent"], 95);
  driver::Runner exact(model, {}, {});
  driver::Runner rounded(at("q.onnx"), {}, {});
  const data::Dataset photos = data::Dataset::open(photographs() / "val.txt");
  data::Feeder feeder(photos, rounded.inputs().format_for(photos), 1);
  int confident = 0;
  int kept = 0;
  int still_confident = 0;
  while (const auto feed = feeder.next()) {
    const std::vector<Box> own = boxes_over(0.3F, rounded.run(feed->inputs)[0]);
    for (const Box& box : boxes_over(0.5F, exact.run(feed->inputs)[0])) {
      ++confident;
      const auto match =
          std::ranges::find_if(own, [&](const Box& other) { return other.matches(box); });
      kept += match != own.end() ? 1 : 0;
      still_confident += match != own.end() && match->score > 0.5F ? 1 : 0;
    }
  }
  std::cout << fmt::format("of {} boxes over 0.5, {} stay over 0.3 and {} over 0.5\n", confident,
                           kept, still_confident);
  EXPECT_GT(confident, 200);
  EXPECT_GE(still_confident, 0.9 * confident);
}

}  // namespace
}  // namespace quantc::testing
