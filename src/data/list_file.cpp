#include "data/list_file.h"

#include <algorithm>
#include <cmath>

#include "data/npy.h"
#include "data/text_file.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace quantc {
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

/// None if the line names no file. Paths may hold separators, so the label is sought from the end.
std::optional<Sample> parse_line(const fs::path& folder, std::string_view line) {
  line = line.substr(0, line.find_last_not_of(kSeparators) + 1);
  const size_t gap = line.find_last_of(kSeparators);
  if (gap != std::string_view::npos) {
    const fs::path path = locate(folder, line.substr(0, gap));
    const std::string_view last = unquoted(line.substr(gap + 1));
    if (names_a_sample(path)) {
      const auto label = class_number(last);
      if (!label)
        fail_input(
            "the label {} is not a class number; write `path label`, counting classes from 0",
            quote(last));
      return Sample{path, label};
    }
  }
  if (auto sample = parse_label_first(folder, line)) return sample;
  const fs::path path = locate(folder, line);
  return names_a_sample(path) ? std::optional(Sample{path, {}}) : std::nullopt;
}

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
  for (const std::string& line : read_lines(list)) {
    ++number;
    if (unquoted(line).empty() || line.starts_with('#')) continue;
    concerning(fmt::format("{}, line {}", list.string(), number), [&] {
      auto sample = parse_line(list.parent_path(), line);
      if (!sample && samples.empty() && !mentions_a_sample(line)) return;  // a title or a header
      if (!sample) fail_input("{} is not `path label`", quote(line));
      if (!samples.empty() && sample->label.has_value() != samples[0].label.has_value())
        fail_input("give a label on every line or on none");
      samples.push_back(std::move(*sample));
    });
  }
  return samples;
}

}  // namespace quantc
