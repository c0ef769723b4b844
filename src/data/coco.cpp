#include "data/coco.h"

#include <cmath>
#include <map>

#include "data/text_file.h"
#include "support/files.h"
#include "support/json.h"
#include "support/text.h"

namespace quantc::data {
namespace {

/// Some tools write numbers as text.
double number_in(const Json& value) {
  const double number = value.is_string()
                            ? parse_number<double>(trim(value.get<std::string>())).value_or(NAN)
                        : value.is_boolean() ? value.get<bool>() ? 1 : 0
                                             : value.get<double>();
  if (!(std::abs(number) < 0x1p53)) fail_input("{} is not a number", to_text(value));
  return number;
}

/// Numbers sort as such.
using ImageId = std::pair<double, std::string>;

ImageId image_id(const Json& value) {
  if (!value.is_string()) return {value.get<double>(), ""};
  const auto number = parse_number<int32_t>(value.get<std::string>());
  return number ? ImageId{*number, ""} : ImageId{0, value.get<std::string>()};
}

struct CocoImage {
  std::string file;
  TrueBoxes truth;
  std::vector<int64_t> category_ids;  ///< Of its boxes.
};

/// Takes each entry as it is parsed, since most of such a file is outlines.
class CocoFile {
 public:
  CocoFile(const fs::path& path, Use use) : use_(use) {
    const std::string text = read_text(path);
    concerning(path.string(), [&] {
      try {
        std::ignore = Json::parse(
            text,
            [this](int depth, Json::parse_event_t event, Json& parsed) {
              return keeps(depth, event, parsed);
            },
            true, true);
      } catch (const Json::exception& error) {
        fail_input("it is not valid JSON ({})", printable(error.what()));
      }
      if (images.empty())
        fail_input("it lists no `images`; give a COCO annotation file, such as instances_val.json");
    });
  }

  std::map<ImageId, CocoImage> images;
  std::map<int64_t, std::string> names;
  std::set<std::string> parents;

 private:
  bool keeps(int depth, Json::parse_event_t event, const Json& parsed) {
    constexpr int kDeepest = 64;
    if (depth > kDeepest) fail_input("it nests more than {} levels deep", kDeepest);
    if (event == Json::parse_event_t::key && depth == 1) {
      list_ = parsed.get<std::string>();
      entries_ = 0;
    }
    if (event == Json::parse_event_t::key) return parsed != "segmentation";
    if (event != Json::parse_event_t::object_end || depth != 2) return true;
    concerning(fmt::format("entry {} of `{}`", ++entries_, printable(list_)), [&] {
      try {
        take(parsed);
      } catch (const Json::exception& error) {
        fail_input("{}", printable(error.what()));
      }
    });
    return false;
  }

  void take(const Json& entry) {
    const auto optional_number = [&](const char* key) {
      return entry.value(key, Json()).is_null() ? 0 : number_in(entry[key]);
    };
    if (list_ == "images") {
      CocoImage& image = images[image_id(entry.at("id"))];
      if (!image.file.empty()) fail_input("another image has the id {}", to_text(entry["id"]));
      image.file = replaced(entry.at("file_name").get<std::string>(), "\\", "/");
      image.truth.width = optional_number("width");
      image.truth.height = optional_number("height");
    } else if (list_ == "categories") {
      const std::string name = entry.value("name", "");
      if (!names.try_emplace(std::llrint(number_in(entry.at("id"))), name).second)
        fail_input("another category has the id {}", to_text(entry["id"]));
      if (entry.value("supercategory", Json()).is_string())
        parents.insert(entry["supercategory"].get<std::string>());
    } else if (list_ == "annotations" && use_ == Use::kMeasuring) {
      const Json box = entry.value("bbox", Json());
      if (!box.is_array() || box.size() != 4 || number_in(box[2]) < 0 || number_in(box[3]) < 0)
        fail_input("its `bbox` must be [x, y, width, height]");
      CocoImage& image = images[image_id(entry.at("image_id"))];
      image.category_ids.push_back(std::llrint(number_in(entry.at("category_id"))));
      image.truth.boxes.push_back({number_in(box[0]), number_in(box[1]), number_in(box[2]),
                                   number_in(box[3]), 0, optional_number("iscrowd") != 0});
    }
  }

  Use use_;
  std::string list_;
  size_t entries_ = 0;
};

/// The one that holds the most of the first few files. COCO, CVAT, Roboflow and FiftyOne each have
/// their own place.
fs::path image_folder(const fs::path& json, const std::map<ImageId, CocoImage>& images, Use use,
                      const fs::path& given) {
  constexpr size_t kTried = 16;
  const std::string stem = json.stem().string();
  const std::string split = stem.substr(stem.rfind('_') + 1);
  std::vector<fs::path> places;
  if (!given.empty()) places.push_back(given);
  // Where both are COCO files, --images may be meant for --data alone.
  if (given.empty() || use == Use::kCalibration) {
    for (const fs::path& root : {json.parent_path(), json.parent_path() / ".."}) {
      places.insert(places.end(),
                    {root, root / split, root / "images" / split, root / "images", root / "data"});
    }
  }
  const auto held = [&](const fs::path& place) {
    size_t count = 0;
    std::error_code error;
    auto image = images.begin();
    for (size_t i = 0; i < std::min(kTried, images.size()); ++i, ++image)
      count += fs::is_regular_file(place / image->second.file, error) ? 1 : 0;
    return count;
  };
  fs::path best = *std::ranges::max_element(places, {}, held);
  if (held(best) > 0) return best;
  fail_input("{}: its image {} is not in {}; give --images with the folder that holds it",
             json.string(), quote(images.begin()->second.file),
             given.empty() ? "any usual place" : given.string());
}

}  // namespace

void read_coco(Use use, const fs::path& images, Dataset& data) {
  CocoFile file(data.source, use);
  data.has_own_ids = true;
  std::map<int64_t, uint32_t> positions;
  for (const auto& [id, name] : file.names) {
    positions[id] = data.categories.size();
    data.categories.push_back({id, name, false, file.parents.contains(name)});
  }
  for (auto& [id, image] : file.images) {
    if (image.file.empty())
      fail_input("{}: an annotation is of the image {}, which `images` lacks", data.source.string(),
                 id.second.empty() ? fmt::format("{:.0f}", id.first) : quote(id.second));
    for (size_t i = 0; i < image.category_ids.size(); ++i) {
      if (!positions.contains(image.category_ids[i]))
        fail_input("{}: a box of {} has the category {}, which `categories` lacks",
                   data.source.string(), quote(image.file), image.category_ids[i]);
      image.truth.boxes[i].category = positions[image.category_ids[i]];
      data.categories[image.truth.boxes[i].category].has_boxes = true;
    }
  }
  const fs::path folder = image_folder(data.source, file.images, use, images);
  const bool has_boxes = std::ranges::any_of(data.categories, &Category::has_boxes);
  for (auto& [id, image] : file.images) {
    image.truth.rank = data.samples.size();
    Sample& sample = data.samples.emplace_back(Sample{folder / image.file, {}});
    if (has_boxes) sample.boxes = std::make_shared<const TrueBoxes>(std::move(image.truth));
  }
}

}  // namespace quantc::data
