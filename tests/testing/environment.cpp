#include "testing/environment.h"

#include <cstdlib>

namespace quantc::testing {

fs::path source_path(const std::string& relative) { return fs::path(QUANTC_SOURCE_DIR) / relative; }

fs::path program_path(const std::string& name) {
  return fs::path(QUANTC_BINARY_DIR) / "bin" / name;
}

fs::path path_from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void expect_error(ErrorKind kind, const std::vector<std::string>& words,
                  const std::function<void()>& body) {
  try {
    body();
    ADD_FAILURE() << "nothing was thrown; expected " << ::testing::PrintToString(words);
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    for (const std::string& word : words) EXPECT_THAT(error.what(), HasSubstr(word));
  }
}

}  // namespace quantc::testing
