#include <gmock/gmock.h>

#include <cstdlib>

#include "testing/environment.h"

int main(int argc, char** argv) {
  ::testing::InitGoogleMock(&argc, argv);
  const auto cache = quantc::testing::program_path("..") / "test-cache";  // never the user's own
  setenv("QUANTC_CACHE_DIR", cache.lexically_normal().c_str(), 1);
  return RUN_ALL_TESTS();
}
