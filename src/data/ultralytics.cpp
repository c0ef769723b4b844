#include "data/ultralytics.h"

#include <yaml-cpp/yaml.h>

#include <cmath>
#include <map>

#include "data/list_file.h"
#include "data/text_file.h"
#include "support/error.h"
#include "support/files.h"
#include "support/log.h"
#include "support/text.h"

namespace quantc::data {
namespace {

constexpr int64_t kMostClasses = 1 << 20;

/// Its top-level keys, in lower case.
std::map<std::string, YAML::Node> read_yaml(const fs::path& path) {
  std::map<std::string, YAML::Node> keys;
  try {
    const YAML::Node root =
        YAML::Load(replaced(replaced(read_text(path), "\r\n", "\n"), "\r", "\n"));
    if (!root.IsMap()) fail_input("{}: it has no keys such as `val` and `names`", path.string());
    for (const auto& entry : root) {
      if (!entry.second.IsNull() &&
          !keys.emplace(lower_case(entry.first.Scalar()), entry.second).second)
        fail_input("{}: it has the key {} twice", path.string(), quote(entry.first.Scalar()));
    }
  } catch (const YAML::Exception& error) {
    fail_input("{}, line {}: it is not valid YAML: {}", path.string(), error.mark.line + 1,
               printable(error.msg));
  }
  return keys;
}

std::vector<std::string> names_among(const std::map<std::string, YAML::Node>& keys,
                                     const fs::path& path) {
  const auto refuse = [&](const YAML::Node& node, const std::string& problem) {
    fail_input("{}, line {}: {}", path.string(), node.Mark().line + 1, problem);
  };
  std::vector<std::string> names;
  if (keys.contains("names")) {
    const YAML::Node& list = keys.at("names");
    if (list.IsScalar()) refuse(list, "`names` must be a list, or a map from 0, 1, ... to names");
    names.resize(list.size());
    std::set<size_t> seen;
    for (const auto& entry : list) {
      const auto index = list.IsMap() ? parse_number<size_t>(entry.first.Scalar()) : seen.size();
      if (!index || *index >= names.size() || !seen.insert(*index).second)
        refuse(entry.first, fmt::format("the keys of `names` must be 0 to {}", names.size() - 1));
      names[*index] = list.IsMap() ? entry.second.Scalar() : entry.Scalar();
    }
  }
  if (!keys.contains("nc")) return names;
  const int64_t count = parse_number<int64_t>(keys.at("nc").Scalar()).value_or(0);
  if (count < 1 || count > kMostClasses || (!names.empty() && count != std::ssize(names)))
    refuse(keys.at("nc"), fmt::format("`nc` is {}, but there are {}", quote(keys.at("nc").Scalar()),
                                      counted(names.size(), "name")));
  names.resize(count);
  return names;
}

/// `path` is meant from wherever Ultralytics keeps its data sets, and Roboflow writes a "../" too
/// many.
fs::path locate_split(const fs::path& yaml, const std::string& root, const std::string& split) {
  const fs::path home = yaml.parent_path();
  for (const fs::path& base : {home / root, home / ".." / root, home / "datasets" / root,
                               home / "../datasets" / root, home}) {
    for (const std::string& name : {split, split.substr(split.starts_with("../") ? 3 : 0)}) {
      std::error_code error;
      if (fs::exists(base / name, error)) return base / name;
    }
  }
  fail_input("{}: there is no {}; correct its `path`. quantc never runs a `download`",
             yaml.string(), printable((home / root / split).lexically_normal().string()));
}

/// In `labels` where the image is in `images`, or else beside it.
fs::path label_file_of(const fs::path& image) {
  const fs::path whole = fs::absolute(image).lexically_normal().replace_extension(".txt");
  std::vector<fs::path> parts(whole.begin(), whole.end());
  const auto folder = std::find_if(parts.rbegin(), parts.rend(), [](const fs::path& part) {
    return lower_case(part.string()) == "images";
  });
  for (const char* name : {"labels", "Labels"}) {
    if (folder == parts.rend()) break;
    *folder = name;
    fs::path moved;
    for (const fs::path& part : parts) moved /= part;
    if (fs::exists(moved)) return moved;
  }
  return fs::exists(whole) ? whole : fs::path();
}

std::vector<double> numbers_on(std::string line) {
  // Among spaces or semicolons, a comma between digits is a decimal one.
  const bool has_decimal_commas = line.find('.') == std::string::npos &&
                                  line.find_first_of(" \t;") != std::string::npos &&
                                  line.find(", ") == std::string::npos;
  for (char& c : line)
    c = c == ',' && has_decimal_commas                                  ? '.'
        : std::string_view(",;|\t\"").find(c) != std::string_view::npos ? ' '
                                                                        : c;
  std::vector<double> numbers;
  for (const std::string& word : split(line, ' ')) {
    if (word.empty()) continue;
    numbers.push_back(parse_number<double>(word).value_or(NAN));
    if (!std::isfinite(numbers.back())) fail_input("{} is not a number", quote(word));
  }
  return numbers;
}

/// A class and a box, perhaps with a score or with key points; or a class and a polygon.
TrueBox box_from(std::vector<double> numbers, bool has_key_points, size_t classes) {
  constexpr double kSlack = 0.05;
  if (numbers.size() == 6 || (has_key_points && numbers.size() > 5)) numbers.resize(5);
  if (numbers.size() < 5 || numbers.size() % 2 == 0)
    fail_input("it has {}; write `class x y width height`, or a class and a polygon's points",
               counted(numbers.size(), "number"));
  if (numbers[0] != std::floor(numbers[0]) || numbers[0] < 0 ||
      numbers[0] >= static_cast<double>(classes))
    fail_input("its class is {}, but the data set has classes 0 to {}", numbers[0], classes - 1);
  std::array<double, 2> low{INFINITY, INFINITY};
  std::array<double, 2> high{-INFINITY, -INFINITY};
  for (size_t i = 1; i < numbers.size(); ++i) {
    if (numbers[i] < (numbers.size() == 5 && i > 2 ? 0 : -kSlack) || numbers[i] > 1 + kSlack)
      fail_input("{} is no share of the image; divide pixels by its width and height", numbers[i]);
    low.at(1 - i % 2) = std::min(low.at(1 - i % 2), numbers[i]);
    high.at(1 - i % 2) = std::max(high.at(1 - i % 2), numbers[i]);
  }
  const auto category = static_cast<uint32_t>(numbers[0]);
  if (numbers.size() > 5) return {low[0], low[1], high[0] - low[0], high[1] - low[1], category};
  return {numbers[1] - numbers[3] / 2, numbers[2] - numbers[4] / 2, numbers[3], numbers[4],
          category};
}

void read_labels(bool has_key_points, Dataset& data) {
  uint32_t rank = 0;
  for (Sample& sample : data.samples) {
    TrueBoxes truth{.width = 1, .height = 1, .rank = rank++};
    const fs::path path = label_file_of(sample.path);
    if (!path.empty()) data.label_files.push_back(path);
    std::set<std::vector<double>> seen;  // Ultralytics drops a repeated line too
    size_t position = 0;
    for (const std::string& line : path.empty() ? std::vector<std::string>() : read_lines(path)) {
      concerning(fmt::format("{}, line {}", path.string(), ++position), [&] {
        const std::vector<double> numbers = numbers_on(line.substr(0, line.find('#')));
        if (numbers.empty() || !seen.insert(numbers).second) return;
        truth.boxes.push_back(box_from(numbers, has_key_points, data.categories.size()));
        data.categories[truth.boxes.back().category].has_boxes = true;
      });
    }
    sample.boxes = std::make_shared<const TrueBoxes>(std::move(truth));
  }
  if (std::ranges::any_of(data.categories, &Category::has_boxes)) return;
  log_warning(
      "{}: no image has a box in a `labels` folder beside `images`, so it counts as unlabelled",
      data.source.string());
  for (Sample& sample : data.samples) sample.boxes = nullptr;
}

}  // namespace

bool is_yaml_file(const fs::path& path) {
  return extension_of(path) == ".yaml" || extension_of(path) == ".yml";
}

std::vector<std::string> ultralytics_names(const fs::path& path) {
  return names_among(read_yaml(path), path);
}

void read_ultralytics(Use use, Dataset& data) {
  auto keys = read_yaml(data.source);
  for (const char* alias : {"valid", "validation"}) {
    if (keys.contains(alias)) keys.emplace("val", keys.at(alias));
  }
  const char* key = use == Use::kCalibration ? "train" : "val";
  if (!keys.contains(key))
    fail_input("{}: it has no `{}`, which {} reads; add it, or give a folder of images",
               data.source.string(), key, use == Use::kCalibration ? "--calib" : "--data");
  const auto path_in = [](const YAML::Node& node) { return replaced(node.Scalar(), "\\", "/"); };
  std::vector<std::string> splits;
  for (const auto& entry : keys.at(key))
    splits.push_back(keys.at(key).IsMap() ? "" : path_in(entry));
  if (splits.empty()) splits.push_back(path_in(keys.at(key)));
  for (const std::string& split : splits) {
    if (split.empty())
      fail_input("{}: its `{}` must be a path, or a list of paths", data.source.string(), key);
    const fs::path path =
        locate_split(data.source, keys.contains("path") ? path_in(keys.at("path")) : "", split);
    if (!fs::is_directory(path)) data.label_files.push_back(path);
    for (const Sample& sample :
         fs::is_directory(path) ? samples_below(path) : read_list_file(path)) {
      if (is_image_file(sample.path)) data.samples.push_back({sample.path, {}});
    }
  }
  for (std::string& name : names_among(keys, data.source))
    data.categories.push_back({std::ssize(data.categories), std::move(name)});
  if (use == Use::kCalibration || data.samples.empty()) return;
  if (data.categories.empty())
    fail_input("{}: it has no `names`; add those of its classes", data.source.string());
  read_labels(keys.contains("kpt_shape"), data);
}

}  // namespace quantc::data
