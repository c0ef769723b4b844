#include "data/class_names.h"

#include "testing/environment.h"

namespace quantc::testing {
namespace {

using LabelFiles = InFolder;

TEST_F(LabelFiles, EveryUsualFormGivesTheSameNames) {
  for (
      const char* text : {
          "tench, Tinca\npotter's wheel\n\"A\" frame\n",
          "\xef\xbb\xbf\r\ntench, Tinca\r\n\r\npotter's wheel\r\n\"A\" frame",
          "n01440764 tench, Tinca\nn03992509\xc2\xa0potter's wheel\nn00000001\t\"A\" frame\n",
          "0: tench, Tinca\n1: potter's wheel\n2: \"A\" frame\n",
          R"(["tench, Tinca", "potter's wheel", "\"A\" frame"])",
          R"({"2": "\"A\" frame", "0": "tench, Tinca", "1": "potter\u0027s wheel"})",
          R"({"0": ["n1", "tench, Tinca"], "1": ["n2", "potter's wheel"], "2": ["n3", "\"A\" frame"]})",
          R"({"eps": 1e-12, "id2label": {"0": "tench, Tinca", "1": "potter's wheel", "2": "\"A\" frame"}})",
          R"({"tench, Tinca": 0, "potter's wheel": 1, "\"A\" frame": 2})",
          "{0: 'tench, Tinca',\n 1: \"potter's wheel\",\n 2: '\"A\" frame'}",
          "names = {1: 'tench, Tinca',  # fish\n 2: 'potter\\'s wheel', 3: '\\x22A\" frame',\n}\n",
      }) {
    EXPECT_THAT(data::ClassNames(put("labels", text)).for_classes(3),
                ElementsAre("tench, Tinca", "potter's wheel", "\"A\" frame"))
        << text;
  }
  EXPECT_THAT(data::ClassNames(put("labels", "[blank]\n0\n1\n")).for_classes(3),
              ElementsAre("[blank]", "0", "1"));
  EXPECT_THAT(data::ClassNames(put("labels", "0\n1\n")).for_classes(2), ElementsAre("0", "1"));
}

TEST_F(LabelFiles, AMisfitIsRefusedWithItsCause) {
  for (const auto& [text, cause] :
       {std::pair<std::string, std::string>{"name\na\nb\n", "'name' is a heading"},
        {"a\n", "1 name, but the model has 2"},
        {"{0: 'a', 2: 'b'}", "no name for class 1"},
        {"{0: 'a', 1: }", "neither valid JSON"},
        {R"({"x": "a"})", "'x' is not a class number"},
        {std::string(100'000, '['), "nests deeper"},
        {"\n", "no class names"}}) {
    expect_error(ErrorKind::kInput, {"labels.txt", cause},
                 [&, &file = text] { data::ClassNames(put("labels.txt", file)).for_classes(2); });
  }
}

}  // namespace
}  // namespace quantc::testing
