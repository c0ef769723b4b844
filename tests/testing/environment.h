#pragma once

#include <gmock/gmock.h>

#include <functional>

#include "support/error.h"
#include "support/files.h"

namespace quantc::testing {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

fs::path source_path(const std::string& relative);
fs::path program_path(const std::string& name);
/// Empty if the variable is unset.
fs::path path_from_environment(const char* name);

/// Checks that `body` throws an Error of `kind` whose message has every one of `words`.
void expect_error(ErrorKind kind, const std::vector<std::string>& words,
                  const std::function<void()>& body);

/// A fixture with a folder of its own.
class InFolder : public ::testing::Test {
 protected:
  fs::path at(const std::string& name) const { return folder_.path() / name; }
  fs::path put(const std::string& name, std::string_view bytes) const {
    write_file(at(name), bytes);
    return at(name);
  }

 private:
  TemporaryDirectory folder_;
};

}  // namespace quantc::testing
