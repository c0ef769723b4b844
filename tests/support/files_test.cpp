#include "testing/environment.h"

namespace quantc::testing {
namespace {

using Files = InFolder;

TEST_F(Files, UncommittedOutputsLeaveOldFilesAndNoLitter) {
  put("a", "old");
  {
    OutputFiles files;
    files.add(at("a"), "new");
    files.add(at("b"), "new");
  }
  EXPECT_EQ(read_file(at("a")), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(at("")), {}), 1);
}

TEST_F(Files, WritesThroughALinkAndMakesFolders) {
  put("deep/er/real", "old");
  fs::create_symlink(at("deep/er/real"), at("link"));
  write_file(at("link"), "new");
  EXPECT_TRUE(fs::is_symlink(at("link")));
  EXPECT_EQ(read_file(at("deep/er/real")), "new");
}

TEST_F(Files, RefusesOutputsThatAreInputsFoldersOrBelowAFile) {
  put("in", "");
  expect_error(ErrorKind::kUsage, {"would replace"},
               [&] { check_output_path(at("sub/../in"), {at("in")}); });
  expect_error(ErrorKind::kUsage, {"regular file"}, [&] { check_output_path(at("")); });
  expect_error(ErrorKind::kSystem, {"cannot write"}, [&] { check_output_path(at("in/out")); });
}

}  // namespace
}  // namespace quantc::testing
