#include "tasks/class_match.h"

#include "testing/environment.h"

namespace quantc::testing {
namespace {

using Match = std::map<size_t, size_t>;

Match matched(size_t classes, std::vector<std::string> labels,
              std::vector<data::Category> categories, bool is_coco = true) {
  const data::Dataset data{
      .source = "d", .samples = {}, .categories = std::move(categories), .has_own_ids = is_coco};
  return tasks::ClassMatch::of({.head = "yolov8", .classes = classes, .labels = std::move(labels)},
                               data)
      .categories;
}

TEST(ClassMatch, GoesByNameThenByOrderThenById) {
  const std::vector<data::Category> pets{{1, "cat", true}, {3, "guinea_pig", true}};
  EXPECT_EQ(matched(4, {"N/A", "Guinea Pig", "N/A", "cat"}, pets), Match({{1, 1}, {3, 0}}));
  EXPECT_EQ(matched(2, {}, pets), Match({{0, 0}, {1, 1}}));
  EXPECT_EQ(matched(4, {}, pets), Match({{1, 0}, {3, 1}}));
  expect_error(ErrorKind::kUsage, {"--labels"}, [&] { matched(3, {}, pets); });
  expect_error(ErrorKind::kUsage, {"--labels"}, [&] { matched(4, {}, pets, false); });
  expect_error(ErrorKind::kUsage, {"--labels", "'van'"}, [&] { matched(2, {"car", "van"}, pets); });
}

TEST(ClassMatch, RoboflowsParentIsNoClass) {
  const std::vector<data::Category> pets{
      {0, "cat", false, true}, {1, "cat", true}, {2, "dog", true}};
  EXPECT_EQ(matched(2, {}, pets), Match({{0, 1}, {1, 2}}));
  EXPECT_EQ(matched(2, {"dog", "cat"}, pets), Match({{0, 2}, {1, 1}}));
}

}  // namespace
}  // namespace quantc::testing
