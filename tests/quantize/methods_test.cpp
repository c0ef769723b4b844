#include "quantize/calibrate/methods.h"

#include <numeric>

#include "support/json.h"
#include "testing/graphs.h"

namespace quantc::testing {
namespace {

/// The `count_rule`s of kl-golden.json.
int golden_count(const std::string& name, int j) {
  const int d = std::abs(j - 4000);
  const int sparse = j % 97 == 0 ? 1 : 0;
  if (name == "triangle_with_outliers") return std::max(0, 600 - d) + (d == 4000 ? 1 : 0);
  if (name == "skewed_with_sparse_floor")
    return std::max(0, 2000 - (j < 4000 ? 5 : 2) * d) + sparse + (j == 0 ? 1 : 0);
  if (name == "comb") return j % 7 == 0 ? 1 + 20000 / (1 + d * d / 400) : 0;
  if (name == "all_tied") return j == 4000 ? 1000 : 0;
  if (j <= 4000) return j == 4000 ? 5000 : 0;  // after_relu
  return 1000000 / (2500 + d * d) + sparse + (j == 8000 ? 1 : 0);
}

TEST(Kl, ChoosesRelaysThresholds) {
  const Json golden = Json::parse(read_file(source_path("tests/quantize/kl-golden.json")));
  ASSERT_EQ(golden["cases"].size(), 5);
  for (const Json& c : golden["cases"]) {
    SCOPED_TRACE(c["name"].get<std::string>());
    quantization::Histogram histogram{c["range"][1], {}, 0};
    int64_t weighted = 0;
    for (int j = 0; j < quantization::Histogram::kBins; ++j)
      weighted += j * histogram.counts.emplace_back(golden_count(c["name"], j));
    ASSERT_EQ(std::accumulate(histogram.counts.begin(), histogram.counts.end(), int64_t{0}),
              c["total_count"].get<int64_t>());
    ASSERT_EQ(weighted, c["index_weighted_sum"].get<int64_t>());
    const int half_width = quantization::kl_half_width(histogram.counts);
    EXPECT_EQ(half_width, c["expected_half_width"].get<int>());
    EXPECT_NEAR(histogram.threshold(half_width) / c["expected_threshold"].get<double>(), 1, 1e-6);
  }
}

quantization::TensorStatistics statistics_of(const std::vector<float>& values) {
  quantization::TensorStatistics statistics;
  statistics.add_extremes(values);
  statistics.histogram.limit = statistics.magnitude();
  statistics.histogram.add(values);
  return statistics;
}

quantization::ValueRange range_by(const char* method, const std::vector<float>& values) {
  return quantization::find_method(method).choose(statistics_of(values), {});
}

std::vector<float> ramp(size_t count, float low, float high) {
  std::vector<float> values(count);
  for (size_t i = 0; i < count; ++i)
    values[i] = std::lerp(low, high, static_cast<float>(i) / static_cast<float>(count - 1));
  return values;
}

TEST(Methods, AConstantTensorKeepsItsValue) {
  for (const char* method : {"kl", "minmax", "percentile", "mse"}) {
    for (const float value : {-3.0F, 3.0F}) {
      const quantization::ValueRange range = range_by(method, std::vector(1000, value));
      EXPECT_NEAR(range.low + range.high, value, 0.04) << method;
    }
  }
}

TEST(Methods, PercentileClipsOneInAHundredThousand) {
  std::vector<float> values = ramp(200'001, -1, 2);
  values[0] = values[1] = 50;
  EXPECT_NEAR(range_by("percentile", values).high, 2, 0.02);
  EXPECT_NEAR(range_by("percentile", values).low, -1, 0.001);
  EXPECT_EQ(range_by("minmax", values).high, 50);
  values[2] = 50;
  EXPECT_EQ(range_by("percentile", values).high, 50);
}

TEST(Methods, MseTradesAnOutlierAgainstTheStep) {
  std::vector<float> values = ramp(1'000'000, 0, 1);
  EXPECT_EQ(range_by("mse", values).high, 1);
  values[0] = 4;
  // The error is N (T / 255)^2 / 12 + (4 - T)^2, which is least at T = 1.75.
  EXPECT_NEAR(range_by("mse", values).high, 1.75, 0.15);
}

TEST(Statistics, SkipAndCountWhatIsNotFinite) {
  const quantization::TensorStatistics statistics =
      statistics_of({NAN, -INFINITY, 0, -1, 2, INFINITY});
  EXPECT_EQ(statistics.non_finite, 3);
  EXPECT_EQ(statistics.extremes.low, -1);
  EXPECT_EQ(statistics.extremes.high, 2);
  EXPECT_EQ(statistics.histogram.zeros, 1);
  EXPECT_EQ(statistics.histogram.counts[2000] + statistics.histogram.counts[8000], 2);
}

TEST(QuantizationParameters, HoldZeroAndAreNeverDegenerate) {
  quantization::Scheme scheme;
  EXPECT_EQ(quantization::activation_quantization({-1, 4.1F}, scheme),
            (qdq::Quantization{DType::kU8, static_cast<float>((4.1F + 1.0) / 255), 50}));
  EXPECT_EQ(quantization::activation_quantization({2, 255}, scheme),
            (qdq::Quantization{DType::kU8, 1, 0}));
  for (const quantization::ValueRange range :
       {quantization::ValueRange{0, 0}, {0, 1e-42F}, {-3e38F, 3e38F}})
    EXPECT_TRUE(std::isnormal(quantization::activation_quantization(range, scheme).scale));
  scheme.activations = DType::kS8;
  EXPECT_EQ(quantization::activation_quantization({-254, 1}, scheme),
            (qdq::Quantization{DType::kS8, 2, 0}));
  scheme.power_of_2 = true;
  EXPECT_EQ(quantization::activation_quantization({-255, 1}, scheme).scale, 4);
}

}  // namespace
}  // namespace quantc::testing
