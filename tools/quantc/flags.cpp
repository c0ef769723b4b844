#include "flags.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <utility>

#include "quantc/error.h"

namespace quantc::cli {
namespace {

template <class Number>
std::optional<Number> parse(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

/// How many characters must be added, dropped or changed.
size_t edit_distance(const std::string& from, const std::string& to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t changed = diagonal + (c == to[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({changed, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

bool is_number(const std::string& text) { return parse<double>(text).has_value(); }

std::string suggestion(const std::string& word, const std::vector<std::string>& candidates) {
  constexpr size_t kShortestStem = 4;
  std::string best;
  size_t least = std::max<size_t>(2, word.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    const bool shares_stem = std::min(word.size(), candidate.size()) >= kShortestStem &&
                             (candidate.starts_with(word) || word.starts_with(candidate));
    const size_t distance = std::min(edit_distance(word, candidate), shares_stem ? 2 : SIZE_MAX);
    if (distance >= least) continue;
    least = distance;
    best = candidate;
  }
  return best.empty() ? "" : "; did you mean " + best + "?";
}

template <class Number>
Number Flags::to_number(const std::string& flag, const std::string& text) {
  if constexpr (std::is_floating_point_v<Number>) {
    const size_t slash = text.find('/');
    const auto above = parse<Number>(std::string_view(text).substr(0, slash));
    const auto below =
        slash == std::string::npos ? 1 : parse<Number>(std::string_view(text).substr(slash + 1));
    if (above && below) return *above / *below;
  } else if (const auto number = parse<Number>(text)) {
    return *number;
  }
  throw Error(ErrorKind::kUsage, flag + " takes " +
                                     (std::is_integral_v<Number> ? "whole numbers" : "numbers") +
                                     ", not '" + text + "'");
}
template int Flags::to_number<int>(const std::string&, const std::string&);
template int64_t Flags::to_number<int64_t>(const std::string&, const std::string&);
template uint64_t Flags::to_number<uint64_t>(const std::string&, const std::string&);
template double Flags::to_number<double>(const std::string&, const std::string&);

Flag* Flags::find(const std::string& key) {
  const auto found = std::ranges::find(flags_, key, &Flag::key);
  return found != flags_.end() ? &*found : nullptr;
}

void Flags::each_value(const std::string& name, const std::string& kind, const std::string& help,
                       const std::function<void(const std::string&)>& take, Arity arity,
                       Need need) {
  flags_.push_back({name, kind, help, heading_, arity, need, take});
}

void Flags::on_switch(const std::string& name, const std::string& help,
                      const std::function<void()>& take) {
  each_value(
      name, "", help, [take](const std::string& /*on*/) { take(); }, Arity::kNone);
}

}  // namespace quantc::cli
