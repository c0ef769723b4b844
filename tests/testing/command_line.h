#pragma once

#include "support/json.h"
#include "support/subprocess.h"
#include "testing/environment.h"

namespace quantc::testing {

using Arguments = std::vector<std::string>;

/// Runs the real program in the fixture's folder.
class CommandLine : public InFolder {
 protected:
  ProcessResult quantc(Arguments arguments, const Arguments& environment = {}) const {
    arguments.insert(arguments.begin(), program_path("quantc").string());
    arguments.insert(arguments.begin(), environment.begin(), environment.end());
    arguments.insert(arguments.begin(), "env");
    return run_process(arguments, at(""));
  }

  /// Adds --json, and expects `status`.
  Json json(Arguments arguments, int status = 0) const {
    arguments.emplace_back("--json");
    const ProcessResult result = quantc(arguments);
    EXPECT_EQ(result.status, status) << result.errors;
    return Json::parse(result.output);
  }

  /// Expects `status`, nothing on stdout, and one error that has every one of `words`.
  void expect_refusal(int status, const Arguments& arguments, const std::vector<std::string>& words,
                      const Arguments& environment = {}) const {
    const ProcessResult result = quantc(arguments, environment);
    EXPECT_EQ(result.status, status) << result.errors;
    EXPECT_EQ(result.output, "");
    EXPECT_THAT(result.errors, HasSubstr("error: "));
    EXPECT_EQ(result.errors.find("error: "), result.errors.rfind("error: "));
    for (const std::string& word : words) EXPECT_THAT(result.errors, HasSubstr(word));
  }
};

}  // namespace quantc::testing
