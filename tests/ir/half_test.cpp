#include <cmath>

#include "ir/type.h"
#include "testing/environment.h"

namespace quantc::testing {
namespace {

float half_value(int bits) {
  Half half;
  half.bits = static_cast<uint16_t>(bits);
  return half;
}

TEST(Half, EveryValueSurvivesAndEveryTieRoundsToEven) {
  constexpr int kLargest = 0x7BFF;
  for (int bits = 0; bits < kLargest; ++bits) {
    ASSERT_EQ(Half(-half_value(bits)).bits, bits | 0x8000);
    const float tie = (half_value(bits) + half_value(bits + 1)) / 2;
    ASSERT_EQ(Half(tie).bits, bits + bits % 2);
    ASSERT_EQ(Half(std::nextafter(tie, 0.0F)).bits, bits);
    ASSERT_EQ(Half(std::nextafter(tie, INFINITY)).bits, bits + 1);
  }
}

TEST(Half, TheEndsOfItsRange) {
  EXPECT_EQ(half_value(1), 0x1p-24F);
  EXPECT_EQ(half_value(0x3C00), 1);
  EXPECT_EQ(float{Half(65519)}, 65504);
  EXPECT_EQ(float{Half(65520)}, INFINITY);
  EXPECT_TRUE(std::isnan(float{Half(NAN)}));
}

}  // namespace
}  // namespace quantc::testing
