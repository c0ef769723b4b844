#include "data/list_file.h"

#include <algorithm>
#include <cmath>

#include "data/tensors/npy.h"
#include "data/text_file.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace quantc::data {
namespace {

constexpr std::string_view kSeparators = " \t,;|";

std::string_view unquoted(std::string_view text) {
  const size_t first = text.find_first_not_of(kSeparators);
  if (first == std::string_view::npos) return {};
  text = text.substr(first, text.find_last_not_of(kSeparators) - first + 1);
  const bool quoted = text.size() >= 2 && text.front() == text.back() &&
                      (text.front() == '"' || text.front() == '\'');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

bool names_a_sample(const fs::path& path) {
  std::error_code error;
  return is_image_file(path) || is_tensor_file(path) || fs::is_regular_file(path, error);
}

fs::path locate(const fs::path& folder, std::string_view text) {
  std::string name(unquoted(text));
  std::error_code error;
  if (!fs::exists(folder / name, error))
    std::ranges::replace(name, '\\', '/');  // written on Windows
  return folder / name;
}

/// NumPy and MXNet write a class as 9.0.
std::optional<int64_t> class_number(std::string_view text) {
  const double number = parse_number<double>(unquoted(text)).value_or(-1);
  const bool is_class = number >= 0 && number <= INT32_MAX && number == std::floor(number);
  return is_class ? std::optional(static_cast<int64_t>(number)) : std::nullopt;
}

/// `label path`, or the `index label path` of MXNet's .lst files. A name may start with a number
/// too, so the file must exist.
std::optional<Sample> parse_label_first(const fs::path& folder, std::string_view line) {
  std::optional<int64_t> label;
  for (int numbers = 0; numbers <= 2; ++numbers) {
    std::error_code error;
    const fs::path path = locate(folder, line);
    if (fs::is_regular_file(path, error)) return Sample{path, label};
    const size_t gap = line.find_first_of(kSeparators);
    const size_t rest = line.find_first_not_of(kSeparators, gap);
    label = class_number(line.substr(0, gap));
    if (!label || rest == std::string_view::npos) break;
    line.remove_prefix(rest);
  }
  return std::nullopt;
}

/// Splits at `separator`, but not within double quotes.
std::vector<std::string> cells_of(std::string_view line, char separator) {
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  for (const char c : line) {
    is_quoted = is_quoted != (c == '"');
    if (c != separator || is_quoted) {
      cells.back() += c;
    } else if (separator != ' ' || !cells.back().empty()) {
      cells.emplace_back();
    }
  }
  return cells;
}

int64_t label_in(std::string_view text) {
  const auto label = class_number(text);
  if (!label)
    fail_input("the label {} is not a class number; write `path label`, counting classes from 0",
               quote(unquoted(text)));
  return *label;
}

/// Takes the shortest start of `rest` that names a file, since paths may hold separators.
std::optional<fs::path> take_path(const fs::path& folder, std::string_view& rest) {
  std::optional<size_t> length;
  for (size_t end = 0; end < rest.size();) {
    end = std::min(rest.find_first_of(kSeparators, end + 1), rest.size());
    const fs::path path = locate(folder, rest.substr(0, end));
    std::error_code error;
    const bool exists = fs::is_regular_file(path, error);
    if (exists || (!length && names_a_sample(path))) length = end;
    if (exists) break;
  }
  if (!length) return std::nullopt;
  const fs::path path = locate(folder, rest.substr(0, *length));
  rest.remove_prefix(std::min(rest.find_first_not_of(kSeparators, *length), rest.size()));
  return path;
}

/// Files, and then a label and any further columns. None if the line names no file.
std::optional<Sample> parse_line(const fs::path& folder, std::string_view line) {
  if (auto sample = parse_label_first(folder, line)) return sample;
  const auto path = take_path(folder, line);
  if (!path) return std::nullopt;
  Sample sample{*path, {}};
  const auto next_cell = [&] { return line.substr(0, line.find_first_of(kSeparators)); };
  while (!class_number(next_cell())) {
    const auto further = take_path(folder, line);
    if (!further) break;
    sample.more_paths.push_back(*further);
  }
  if (line.empty()) return sample;
  // What follows a pair may as well be a focal length.
  sample.label = sample.more_paths.empty() ? label_in(next_cell()) : class_number(next_cell());
  return sample;
}

/// A heading of three columns or more, which says where the label is.
class Columns {
 public:
  explicit Columns(const std::string& heading) {
    for (const char separator : {'\t', ',', ';', '|', ' '}) {
      if (names_.size() < 3) names_ = cells_of(lower_case(heading), separator_ = separator);
    }
  }

  /// A title may have as many words by chance.
  bool is_heading() const {
    return names_.size() >= 3 && std::ranges::any_of(names_, [](const std::string& name) {
             return names_a_path(name) || names_a_label(unquoted(name));
           });
  }

  /// None unless the line has these columns, and a file in one of them.
  std::optional<Sample> parse(const fs::path& folder, std::string_view line) const {
    const std::vector<std::string> cells = cells_of(line, separator_);
    if (!is_heading() || cells.size() != names_.size()) return std::nullopt;
    Sample sample;
    std::vector<std::string> labels;
    for (size_t i = 0; i < cells.size(); ++i) {
      const fs::path path = locate(folder, cells[i]);
      if (is_image_file(path) || is_tensor_file(path)) {
        (sample.path.empty() ? sample.path : sample.more_paths.emplace_back()) = path;
      } else if (names_a_label(unquoted(names_[i]))) {
        labels.push_back(cells[i]);
      }
    }
    if (sample.path.empty()) return std::nullopt;
    const auto is_number = [](const std::string& cell) { return class_number(cell).has_value(); };
    if (std::ranges::count_if(labels, is_number) > 1)
      fail_input("several of its columns may hold the label; keep one");
    const auto label = std::ranges::find_if(labels, is_number);
    if (!labels.empty()) sample.label = label_in(label != labels.end() ? *label : labels[0]);
    return sample;
  }

 private:
  static bool names_a_label(std::string_view name) {
    const auto words = {"label", "class", "target", "category"};
    return name == "y" ||
           std::ranges::any_of(words, [&](const char* word) { return name.starts_with(word); });
  }

  static bool names_a_path(const std::string& name) {
    const auto words = {"path",     "file",  "filename",   "file_name",
                        "filepath", "image", "image_path", "left"};
    return std::ranges::count(words, unquoted(name)) > 0;
  }

  char separator_ = ',';
  std::vector<std::string> names_;
};

bool mentions_a_sample(std::string line) {
  std::ranges::replace_if(
      line, [](char c) { return c == '"' || kSeparators.find(c) != std::string_view::npos; }, ' ');
  return std::ranges::any_of(split(line, ' '), [](const std::string& word) {
    return is_image_file(word) || is_tensor_file(word);
  });
}

}  // namespace

std::vector<Sample> read_list_file(const fs::path& list) {
  std::vector<Sample> samples;
  size_t number = 0;
  Columns columns("");
  for (const std::string& line : read_lines(list)) {
    ++number;
    if (unquoted(line).empty() || line.starts_with('#')) continue;
    concerning(fmt::format("{}, line {}", list.string(), number), [&] {
      auto sample = columns.parse(list.parent_path(), line);
      if (!sample) sample = parse_line(list.parent_path(), line);
      if (!sample && samples.empty() && !mentions_a_sample(line)) {  // a title or a heading
        if (const Columns named(line); named.is_heading()) columns = named;
        return;
      }
      if (!sample) fail_input("{} is not `path label`", quote(line));
      if (!samples.empty() && sample->more_paths.empty() &&
          sample->label.has_value() != samples[0].label.has_value())
        fail_input("give a label on every line or on none");
      samples.push_back(std::move(*sample));
    });
  }
  if (std::ranges::any_of(samples, [](const Sample& sample) { return !sample.label; })) {
    for (Sample& sample : samples) sample.label.reset();
  }
  return samples;
}

}  // namespace quantc::data
