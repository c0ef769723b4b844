#include "kernels/generic/exponential.h"

#include "kernels/generic/isa.h"
#include "testing/graphs.h"

namespace quantc::testing {
namespace {

/// Over sizes from 1e-20 to `most`, of both signs.
double worst_relative_error(float (*own)(float), double (*exact)(double), float most) {
  double worst = 0;
  for (int i = 0; i <= 200'000; ++i) {
    const auto size =
        static_cast<float>(i % 2 == 0 ? most * (i + 1.0) / 200'001 : std::pow(10, -1e-4 * i));
    for (const float x : {size, -size}) worst = std::max(worst, std::abs(own(x) / exact(x) - 1));
  }
  return worst;
}

TEST(PortableFunctions, AreWithinAFewUnitsInTheLastPlace) {
  EXPECT_LT(worst_relative_error(kernels::exp_of, std::exp, 87), 2e-7);
  EXPECT_LT(worst_relative_error(kernels::expm1_of, std::expm1, 87), 3e-7);
  EXPECT_LT(worst_relative_error(kernels::tanh_of, std::tanh, 30), 4e-7);
  EXPECT_LT(worst_relative_error(kernels::erf_of, std::erf, 30), 4e-7);
}

TEST(PortableFunctions, TakeInfinitiesAndKeepNan) {
  EXPECT_EQ(kernels::exp_of(INFINITY), INFINITY);
  EXPECT_EQ(kernels::exp_of(88.8F), INFINITY);
  EXPECT_FLOAT_EQ(kernels::exp_of(88.7F), std::exp(88.7F));
  EXPECT_EQ(kernels::exp_of(-INFINITY), 0);
  EXPECT_EQ(kernels::tanh_of(-INFINITY), -1);
  EXPECT_EQ(kernels::erf_of(INFINITY), 1);
  for (const auto function : {kernels::exp_of, kernels::tanh_of, kernels::erf_of})
    EXPECT_TRUE(std::isnan(function(NAN)));
}

TEST(Emulator, FusesAMultiplyAndAnAddWithOneRounding) {
  using Float = kernels::Generic::Float;
  // A double has no room for these sums, and would round them to a tie between two floats.
  const Float a{1 + 0x1p-23F, 1 + 0x1p-23F, -1 - 0x1p-23F, 3};
  const Float b{0x1p-24F - 0x1p-47F, 0x1p-47F - 0x1p-24F, 0x1p-24F - 0x1p-47F, 0.1F};
  const Float c{1 + 0x1p-23F, 1 + 0x1p-23F, -1 - 0x1p-23F, -0.3F};
  const Float result = kernels::Generic::fused(a, b, c);
  for (int i = 0; i < 4; ++i) EXPECT_EQ(result[i], std::fma(a[i], b[i], c[i])) << i;
  EXPECT_NE(result[0], static_cast<float>(double{a[0]} * b[0] + c[0]));
}

}  // namespace
}  // namespace quantc::testing
