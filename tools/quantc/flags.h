#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace quantc::cli {

enum class Need { kOptional, kRequired };
/// Whether a flag takes no value, one, one each time that it is given, or several in a row.
enum class Arity { kNone, kOne, kRepeated, kMany };

struct Flag {
  std::string names;  ///< As in "-o,--output". One without dashes is a positional argument.
  std::string kind;   ///< Stands for the value in --help.
  std::string help;
  std::string heading;
  Arity arity;
  Need need;
  std::function<void(const std::string&)> take;
  std::vector<std::string> values = {};   ///< As given; a switch that is on has one.
  std::vector<std::string> choices = {};  ///< For completion.

  bool is_positional() const { return !names.starts_with('-'); }
  /// The last name, which messages use.
  std::string name() const { return names.substr(names.rfind(',') + 1); }
  /// What a config file calls it.
  std::string key() const { return name().substr(is_positional() ? 0 : 2); }
};

/// One command's flags as a table, which parsing, config files, completion and the manual share.
class Flags {
 public:
  explicit Flags(const std::vector<std::string>& arguments) : arguments_(arguments) {}

  std::deque<Flag>& all() { return flags_; }
  const std::deque<Flag>& all() const { return flags_; }
  /// Null if there is none.
  Flag* find(const std::string& key);

  /// All that follows the program's name.
  const std::vector<std::string>& arguments() const { return arguments_; }

  /// Later flags are listed under this heading in --help.
  void heading(std::string text) { heading_ = std::move(text); }

  void each_value(const std::string& name, const std::string& kind, const std::string& help,
                  const std::function<void(const std::string&)>& take, Arity arity = Arity::kOne,
                  Need need = Need::kOptional);
  void on_switch(const std::string& name, const std::string& help,
                 const std::function<void()>& take);

  /// The usual values of the flag declared last.
  void offer(std::vector<std::string> choices) { flags_.back().choices = std::move(choices); }

  /// Text or a path.
  template <class Text>
  void text(const std::string& name, const std::string& kind, const std::string& help, Text& target,
            Need need = Need::kOptional) {
    each_value(
        name, kind, help, [&target](const std::string& value) { target = value; }, Arity::kOne,
        need);
  }
  template <class Text>
  void texts(const std::string& name, const std::string& kind, const std::string& help,
             std::vector<Text>& target, Need need = Need::kOptional) {
    each_value(
        name, kind, help, [&target](const std::string& value) { target.emplace_back(value); },
        Arity::kMany, need);
  }
  /// `target` is a Number or an optional one.
  template <class Number, class Target>
  void number(const std::string& name, const std::string& help, Target& target) {
    each_value(
        name, std::is_integral_v<Number> ? "N" : "X", help,
        [&target, name](const std::string& value) { target = to_number<Number>(name, value); });
  }

  /// Text that is no such number is wrong usage of `flag`. A double may be a fraction, as in 1/255.
  template <class Number>
  static Number to_number(const std::string& flag, const std::string& text);

  /// Numbers with any of `separators` between them.
  template <class Number>
  static std::vector<Number> to_numbers(const std::string& flag, const std::string& text,
                                        const char* separators) {
    std::vector<Number> numbers;
    for (size_t begin = 0; begin <= text.size();) {
      const size_t end = std::min(text.find_first_of(separators, begin), text.size());
      numbers.push_back(to_number<Number>(flag, text.substr(begin, end - begin)));
      begin = end + 1;
    }
    return numbers;
  }

  /// Learns the name of --config's file.
  std::filesystem::path* config = nullptr;

 private:
  std::deque<Flag> flags_;
  const std::vector<std::string>& arguments_;
  std::string heading_ = "Options";
};

bool is_number(const std::string& text);

/// "; did you mean X?" for the candidate that `word` may be a misspelling of, or nothing.
std::string suggestion(const std::string& word, const std::vector<std::string>& candidates);

}  // namespace quantc::cli
