#include "data/list_file.h"

#include <algorithm>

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

/// None if the line names no file. Paths may hold separators, so the label is sought from the end.
std::optional<Sample> parse_line(const fs::path& folder, std::string_view line) {
  line = line.substr(0, line.find_last_not_of(kSeparators) + 1);
  const size_t gap = line.find_last_of(kSeparators);
  if (gap != std::string_view::npos) {
    const fs::path path = locate(folder, line.substr(0, gap));
    const std::string_view last = unquoted(line.substr(gap + 1));
    if (names_a_sample(path)) {
      const auto label = parse_number<int64_t>(last);
      if (!label || *label < 0)
        fail_input(
            "the label {} is not a class number; write `path label`, counting classes from 0",
            quote(last));
      return Sample{path, label};
    }
  }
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
