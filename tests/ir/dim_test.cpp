#include "ir/axis_limits.h"
#include "testing/graphs.h"

namespace quantc::testing {
namespace {

TEST(Dim, HasOneFormForEqualExpressions) {
  const Dim batch = Dim::axis("batch");
  const Dim length = Dim::axis("length");
  EXPECT_EQ((batch + length) * (batch - length), batch * batch - length * length);
  EXPECT_EQ((batch * length * 768).exact_quotient(batch * 64), length * 12);
  EXPECT_EQ((length * 768 + 1).exact_quotient(64), std::nullopt);
  EXPECT_EQ(((length + 1) / 2 + 1) / 2, (length + 3) / 4);
  EXPECT_EQ(min(length, 1), Dim(1));
  EXPECT_NE(length / 2 * 2, length);
  EXPECT_NE(Dim::any_size(), Dim::any_size());
}

/// Simplified, substituted or run as a library's formulas, an expression has its plain value.
TEST(Dim, RandomExpressionsKeepTheirValues) {
  Net dice;
  for (int trial = 0; trial < 400; ++trial) {
    const std::vector<int64_t> sizes{dice.between(1, 40), dice.between(1, 3)};
    std::vector<std::pair<Dim, int64_t>> known{{Dim::axis("a"), sizes[0]},
                                               {Dim::axis("b"), sizes[1]}};
    const auto any = [&] {
      const int64_t number = dice.between(-9, 9);
      return dice.between(0, 2) == 0 ? std::pair{Dim(number), number}
                                     : known[dice.between(0, static_cast<int>(known.size()) - 1)];
    };
    Formulas formulas({{"a"}, {"b"}});
    for (int step = 0; step < 8; ++step) {
      const auto [x, u] = any();
      const auto [y, v] = any();
      const int64_t divisor = dice.between(1, 8);
      const auto floor =
          static_cast<int64_t>(std::floor(static_cast<double>(u) / static_cast<double>(divisor)));
      const std::vector<std::pair<Dim, int64_t>> choices{{x + y, u + v},
                                                         {x - y, u - v},
                                                         {x * divisor, u * divisor},
                                                         {x * known[1].first, u * sizes[1]},
                                                         {x / divisor, floor},
                                                         {min(x, y), std::min(u, v)},
                                                         {max(x, y), std::max(u, v)},
                                                         {is_less(x, y), u < v ? 1 : 0}};
      const auto [dim, value] = known.emplace_back(choices[dice.between(0, 7)]);
      ASSERT_TRUE(dim.at({{"a", sizes[0]}, {"b", sizes[1]}}).is(value)) << to_string(dim);
      const kernels::Size size = formulas.add(dim);
      std::vector<int64_t> results(formulas.all().size());
      kernels::evaluate(formulas.all(), sizes, results);
      ASSERT_EQ(size.among(results), value) << to_string(dim);
    }
  }
}

TEST(AxisLimits, AreFoundFromTheConditions) {
  const Dim height = Dim::axis("height");
  OpenAxes open{{{"height", 64}}, {}};
  open.conditions.equal(height / 32 * 32, height);
  open.conditions.at_least(1000, height);
  const AxisLimits limits = limits_of(open, open.axes[0]);
  EXPECT_EQ(std::tuple(limits.least, limits.most, limits.multiple), std::tuple(32, 992, 32));
}

}  // namespace
}  // namespace quantc::testing
