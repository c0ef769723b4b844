#include "data/class_names.h"

#include <algorithm>
#include <map>

#include "data/text_file.h"
#include "data/ultralytics.h"
#include "support/json.h"
#include "support/text.h"

namespace quantc::data {
namespace {

using Names = std::vector<std::string>;

/// They may be counted from 0 or from 1.
Names in_order(const std::map<int64_t, std::string>& numbered) {
  Names names;
  for (const auto& [number, name] : numbered) {
    const int64_t expected = std::ssize(names) + (numbered.begin()->first == 1 ? 1 : 0);
    if (number != expected) fail_input("it has no name for class {}", expected);
    names.push_back(name);
  }
  return names;
}

/// Takes a Python string from the front of `rest`, and gives it as JSON's.
std::string take_python_string(std::string_view& rest) {
  const char quote_mark = rest[0];
  std::string text = "\"";
  size_t at = 1;
  for (; at < rest.size() && rest[at] != quote_mark; ++at) {
    const bool is_escaped = rest[at] == '\\' && at + 1 < rest.size();
    const char c = rest[at += is_escaped ? 1 : 0];
    if (c == '"' || (is_escaped && c != '\'')) text += '\\';
    text += is_escaped && c == 'x' ? "u00" : std::string(1, c);
  }
  rest.remove_prefix(std::min(at + 1, rest.size()));
  return text + '"';
}

/// Python also has single quotes, numbers as keys, tuples, comments and a comma at the end.
std::string python_as_json(std::string_view rest) {
  std::string json;
  while (!rest.empty()) {
    const char c = rest[0];
    size_t length = 1;
    if (c == '"' || c == '\'') {
      json += take_python_string(rest);
      continue;
    }
    if (c == '#') {
      length = std::min(rest.find('\n'), rest.size());
    } else if (c >= '0' && c <= '9') {
      length = std::min(rest.find_first_not_of("0123456789"), rest.size());
      const std::string digits(rest.substr(0, length));
      const size_t next = rest.find_first_not_of(' ', length);
      json += next < rest.size() && rest[next] == ':' ? '"' + digits + '"' : digits;
    } else if (c == '}' || c == ']' || c == ')') {
      if (json.ends_with(',')) json.pop_back();
      json += c == '}' ? '}' : ']';
    } else if (!trim(rest.substr(0, 1)).empty()) {
      json += c == '(' ? '[' : c;
    }
    rest.remove_prefix(length);
  }
  return json;
}

/// Keras gives each class as ["n01440764", "tench"].
std::string name_in(const Json& entry) {
  const Json& name = entry.is_array() && !entry.empty() ? entry.back() : entry;
  if (!name.is_string()) fail_input("{} is not a class name", quote(to_text(entry).substr(0, 80)));
  return name.get<std::string>();
}

Names names_in(const Json& whole) {
  const Json& json =
      whole.contains("id2label") ? whole["id2label"] : whole;  // a Hugging Face config
  Names names;
  std::map<int64_t, std::string> numbered;
  for (const auto& entry : json.items()) {
    const Json& value = entry.value();
    if (!json.is_object()) {
      names.push_back(name_in(value));
    } else if (value.is_number_integer()) {  // torchvision's class_to_idx
      numbered[value.get<int64_t>()] = entry.key();
    } else if (const auto number = parse_number<int64_t>(entry.key())) {
      numbered[*number] = name_in(value);
    } else {
      fail_input("its key {} is not a class number", quote(entry.key()));
    }
  }
  return json.is_object() ? in_order(numbered) : names;
}

/// Where a list or a dict begins, perhaps after `NAME =`. A name such as [unknown] begins none.
std::optional<size_t> literal_start(std::string_view text) {
  const size_t start = text.find_first_of("{[");
  if (start == std::string_view::npos) return std::nullopt;
  const std::string_view before = trim(text.substr(0, start));
  const bool is_literal =
      (before.empty() || before.ends_with('=')) &&
      (text[start] == '{' || trim(text.substr(start + 1)).find_first_of("\"'[(") == 0);
  return is_literal ? std::optional(start) : std::nullopt;
}

/// Takes from every name what `length_of` finds before it, if it finds something before them all.
template <class LengthOf>
void drop_prefixes(Names& names, LengthOf length_of) {
  Names shortened;
  size_t position = 0;
  for (const std::string& name : names) {
    const size_t length = name.empty() ? 0 : length_of(name, position++);
    const size_t start = name.find_first_not_of(" \t,;:|", length);
    if (!name.empty() && (length == 0 || start == length || start == std::string::npos)) return;
    shortened.push_back(name.empty() ? "" : name.substr(start));
  }
  names = std::move(shortened);
}

Names names_on_lines(Names names) {
  while (!names.empty() && names.back().empty()) names.pop_back();
  for (std::string& name : names) {
    name = replaced(name, "\xc2\xa0", " ");  // as in text copied from a web page
    if (name.size() > 1 && name.starts_with('"') && name.ends_with('"'))
      name = name.substr(1, name.size() - 2);
  }
  drop_prefixes(names, [](const std::string& name, size_t position) {
    return name.starts_with(std::to_string(position)) ? std::to_string(position).size() : 0;
  });
  drop_prefixes(names, [](const std::string& name, size_t /*position*/) {
    constexpr size_t kSynsetLength = 9;  // n01440764
    return name[0] == 'n' && name.find_first_not_of("0123456789", 1) == kSynsetLength
               ? kSynsetLength
               : 0;
  });
  return names;
}

}  // namespace

std::vector<std::string> ClassNames::in_literal(std::string_view text) {
  const Json json = parse_json_or_null(python_as_json(text));
  if (json.is_null()) fail_input("it is neither valid JSON nor a Python dict or list of names");
  return names_in(json);
}

ClassNames::ClassNames(std::filesystem::path path) : path_(std::move(path)) {
  if (path_.empty()) return;
  if (is_yaml_file(path_)) {
    names_ = ultralytics_names(path_);
    if (names_.empty()) fail_input("{}: it has no `names`", path_.string());
    return;
  }
  Names lines = read_lines(path_);
  std::erase_if(lines, [](const std::string& line) { return line.starts_with("# "); });
  const std::string text = join(lines, "\n");
  const auto start = literal_start(text);
  concerning(path_.string(), [&] {
    if (start) {
      names_ = in_literal(std::string_view(text).substr(*start));
    } else {
      names_ = names_on_lines(lines);
      std::erase_if(lines, [](const std::string& line) { return line.starts_with('#'); });
      names_without_hashes_ = names_on_lines(lines);
    }
    if (names_.empty()) fail_input("it holds no class names; give one to a line");
  });
}

std::vector<std::string> ClassNames::for_classes(size_t classes) const {
  Names names = names_;
  if (names.size() != classes) std::erase(names, "");
  if (names.empty() || names.size() == classes) return names;
  Names fewer = names_without_hashes_;
  std::erase(fewer, "");
  if (fewer.size() == classes) return fewer;
  const std::string extra =
      fmt::format("; if {} is a heading or a background class, remove it", quote(names.front()));
  fail_input("{}: it has {}, but the model has {} classes{}", path_.string(),
             counted(names.size(), "name"), classes,
             names.size() > classes ? extra : "; give one name for each");
}

}  // namespace quantc::data
