#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quantc::inline support {

std::string lower_case(std::string text);
std::string_view trim(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

std::string replaced(std::string text, std::string_view from, std::string_view to);

/// Splits at each `separator`; n separators give n + 1 parts.
std::vector<std::string> split(std::string_view text, char separator);

/// A name from a model or a folder, safe for one line of a terminal: control characters escaped.
std::string printable(std::string_view text);

/// printable(), in single quotes.
std::string quote(std::string_view text);

/// Each name quoted, with commas between.
std::string quote_all(const std::vector<std::string>& names);

/// A C string literal that holds exactly `text`. It is also safe inside either kind of comment.
std::string c_string_literal(std::string_view text);

/// `text` as one word of a shell command, on one line.
std::string shell_word(std::string_view text);

/// "1 image", "2 images".
std::string counted(size_t count, std::string_view noun);

/// The number that `text` spells in full, if any.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

}  // namespace quantc::inline support
