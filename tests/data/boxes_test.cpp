// Data sets with boxes, as their tools write them.

#include "testing/environment.h"
#include "testing/images.h"

namespace quantc::testing {
namespace {

class BoxFiles : public InFolder {
 protected:
  void put_images(const std::string& folder) const {
    for (const char* name : {"/a.png", "/b.png"})
      put(folder + name, encode_png(patterned_image(4, 4, 3)));
  }

  /// Each box as "image name x y width height".
  std::vector<std::string> boxes(const std::string& file, const DataOptions& options = {}) const {
    const data::Dataset data = data::Dataset::open(at(file), data::Use::kMeasuring, options);
    EXPECT_EQ(data.samples.size(), 2);
    std::vector<std::string> lines;
    for (const data::Sample& sample : data.samples) {
      EXPECT_TRUE(fs::exists(sample.path));
      for (const data::TrueBox& box : sample.boxes->boxes)
        lines.push_back(fmt::format("{} {} {:.3g} {:.3g} {:.3g} {:.3g}{}",
                                    sample.path.stem().string(), data.categories[box.category].name,
                                    box.x, box.y, box.width, box.height,
                                    box.is_crowd ? " crowd" : ""));
    }
    return lines;
  }

  void expect_bad(const std::string& file, const std::vector<std::string>& words) const {
    expect_error(ErrorKind::kInput, words, [&] { boxes(file); });
  }

  static std::string coco_with(const std::string& annotation) {
    return R"({"annotations": [)" + annotation +
           R"(], "categories": [{"id": 9, "name": "dog"}, {"id": 2, "name": "cat"}],
        "images": [{"id": 5, "file_name": "b.png", "width": 4, "height": 4}, {"id": 1, "file_name": "a.png"}]})";
  }
};

TEST_F(BoxFiles, CocoImagesAreFoundWhereEachToolKeepsThem) {
  const std::string text =
      coco_with(R"({"image_id": 5, "category_id": 9, "bbox": [1, "2.5", 3, 1], "iscrowd": 1,
      "segmentation": {"counts": [1, 2], "size": [4, 4]}, "attributes": {"occluded": false}})");
  const auto one = ElementsAre("b dog 1 2.5 3 1 crowd");
  for (const auto& [file, folder] :
       {std::pair{"coco/annotations/instances_val2017.json", "coco/val2017"},
        {"cvat/annotations/instances_default.json", "cvat/images/default"},
        {"roboflow/valid/_annotations.coco.json", "roboflow/valid"}}) {
    put_images(folder);
    EXPECT_THAT(boxes(put(file, "\xef\xbb\xbf" + text)), one) << file;
  }
  expect_bad(put("far/away/x.json", text), {"x.json", "a.png", "--images"});
  EXPECT_THAT(boxes("far/away/x.json", {.images = at("coco/val2017")}), one);
}

TEST_F(BoxFiles, ABadCocoEntryIsNamed) {
  put_images("images");
  for (const auto& [entry, complaint] :
       {std::pair{R"({"image_id": 5, "category_id": 9, "bbox": [1, 2, 3]})",
                  "entry 1 of `annotations`"},
        {R"({"image_id": 6, "category_id": 9, "bbox": [1, 2, 3, 4]})", "image 6"},
        {R"({"image_id": 5, "category_id": 8, "bbox": [1, 2, 3, 4]})", "category 8"},
        {"{", "not valid JSON"}})
    expect_bad(put("c.json", coco_with(entry)), {"c.json", complaint});
}

TEST_F(BoxFiles, UltralyticsNamesAreAListOrAMapAndLabelsMayBeMissing) {
  put_images("set/valid/images");
  put("set/valid/labels/a.txt", "1 0.5 0.5 0.2 0.4\r\n\r\n0 0.1 0.2 0.5 0.2 0.3 0.9\r\n");
  const auto both = ElementsAre("a dog 0.4 0.3 0.2 0.4", "a cat 0.1 0.2 0.4 0.7");
  EXPECT_THAT(boxes(put("set/data.yaml", "val: ../valid/images\nnc: 2\nnames: ['cat', 'dog']\n")),
              both);
  put("set/valid/labels/b.txt", "");
  EXPECT_THAT(boxes(put("d.yml", "path: set\nval: [valid/images]\nnames:\n  1: dog\n  0: cat\n")),
              both);
  expect_error(ErrorKind::kInput, {"d.yml", "`train`"}, [&] { data::Dataset::open(at("d.yml")); });
}

TEST_F(BoxFiles, ABadLineIsNamedAndNoDownloadRuns) {
  put_images("images");
  put("d.yaml", "val: images\nnames: [cat, dog]\n");
  for (const auto& [line, complaint] : {std::pair{"2 0.5 0.5 0.1 0.1", "classes 0 to 1"},
                                        {"0 0.5 0.5 0.1", "4 numbers"},
                                        {"0 50 50 10 10", "divide pixels"},
                                        {"dog 0.5 0.5 0.1 0.1", "'dog'"}}) {
    put("labels/a.txt", fmt::format("0 0.5 0.5 0.1 0.1\n{}\n", line));
    expect_bad("d.yaml", {"a.txt, line 2", complaint});
  }
  expect_bad(put("e.yaml", "val: images\nnames: [cat\n"), {"e.yaml, line"});
  expect_bad(put("e.yaml", "val: images\nnc: 3\nnames: [cat]\n"), {"e.yaml, line 2", "`nc`"});
  expect_bad(put("e.yaml", fmt::format("val: absent\nnames: [cat]\ndownload: touch {}\n",
                                       at("ran").string())),
             {"absent", "download"});
  EXPECT_FALSE(fs::exists(at("ran")));
}

}  // namespace
}  // namespace quantc::testing
