#include "ops/integer.h"
#include "ops/operator.h"
#include "support/text.h"
#include "testing/environment.h"

namespace quantc::testing {
namespace {

constexpr std::string_view kTableBegin =
    "<!-- Generated from the code by tests/ops/operator_table_test.cpp. -->\n";
constexpr std::string_view kTableEnd = "<!-- End of the generated part. -->\n";

/// A row for each limit, with the operators that share it.
std::string operator_table() {
  constexpr std::string_view kContrib = "com.microsoft.";
  std::map<std::string_view, std::vector<std::string>> standard{{"", {"Constant"}}};
  std::vector<std::string> contrib;
  size_t count = 1;
  for (const Operator& op : all_operators()) {
    if (op.name.starts_with(kContrib)) {
      contrib.emplace_back(op.name.substr(kContrib.size()));
    } else if (!op.name.starts_with("quantc.")) {
      standard[op.limits].emplace_back(op.name);
      ++count;
    }
  }
  std::string text = fmt::format(
      "quantc imports {} standard operators and {} of `com.microsoft`.\n\n| operators | limits "
      "|\n| --- | --- |\n",
      count, contrib.size());
  for (auto& [limits, names] : standard) {
    std::ranges::sort(names);
    text += fmt::format("| {} | {} |\n", join(names, ", "), limits.empty() ? "None" : limits);
  }
  return text + fmt::format("| `com.microsoft`: {} | Those of the operators that they become |\n",
                            join(contrib, ", "));
}

TEST(OperatorTable, TheDocsListWhatTheCodeHas) {
  const fs::path path = source_path("docs/models.md");
  const std::string page = read_file(path);
  const size_t begin = page.find(kTableBegin);
  const size_t end = page.find(kTableEnd, begin);
  ASSERT_NE(end, std::string::npos) << "docs/models.md has lost its markers";
  const std::string fresh = page.substr(0, begin + kTableBegin.size()) + "\n" + operator_table() +
                            "\n" + page.substr(end);
  if (!path_from_environment("QUANTC_UPDATE_DOCS").empty()) write_file(path, fresh);
  EXPECT_EQ(read_file(path), fresh) << "to regenerate the table, run: QUANTC_UPDATE_DOCS=1 "
                                       "quantc_tests --gtest_filter='OperatorTable.*'";
}

}  // namespace
}  // namespace quantc::testing
