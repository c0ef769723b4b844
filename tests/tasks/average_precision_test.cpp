#include "tasks/average_precision.h"

#include "testing/environment.h"

namespace quantc::testing {
namespace {

using tasks::AveragePrecision;

const data::TrueBox kTruth{0, 0, 10, 10, 0};

TEST(AveragePrecision, CountsABoxAtEachOverlapThatItReaches) {
  AveragePrecision precision(2);
  precision.add_image({{0, 0, 10, 7.2F, 0.9F, 0}, {0, 0, 10, 10, 0.8F, 1}}, {kTruth}, 0);
  EXPECT_NEAR(precision.mean().value().all, 50, 1e-9);
  EXPECT_NEAR(precision.mean().value().at_half, 100, 1e-9);
  EXPECT_FALSE(precision.of(1));
}

TEST(AveragePrecision, ABoxInAnEmptyImageIsFalseAndOneInACrowdIsNeither) {
  const auto beside = [](const std::vector<data::TrueBox>& truth) {
    AveragePrecision precision(1);
    precision.add_image({{0, 0, 10, 10, 0.5F, 0}}, {kTruth}, 0);
    precision.add_image({{1, 1, 3, 3, 0.9F, 0}, {5, 5, 8, 8, 0.8F, 0}}, truth, 1);
    return precision.mean().value().all;
  };
  EXPECT_NEAR(beside({}), 100 / 3.0, 1e-9);
  EXPECT_NEAR(beside({{0, 0, 50, 50, 0, true}}), 100, 1e-9);
}

TEST(AveragePrecision, OnlyAClasssBestHundredInAnImageCount) {
  for (const size_t better : {99, 100}) {
    std::vector<Box> found(better, {20, 20, 30, 30, 0.9F, 0});
    found.push_back({0, 0, 10, 10, 0.5F, 0});
    AveragePrecision precision(1);
    precision.add_image(found, {kTruth}, 0);
    EXPECT_NEAR(precision.mean().value().all, better == 99 ? 1 : 0, 1e-9);
  }
}

}  // namespace
}  // namespace quantc::testing
