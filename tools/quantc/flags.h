#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace quantc::cli {

enum class Need { kOptional, kRequired };

/// Declares one command's flags. Only flags.cpp includes CLI11, which is slow to compile.
class Flags {
 public:
  Flags(CLI::App& command, const std::vector<std::string>& arguments)
      : command_(command), arguments_(arguments) {}

  /// All that follows the program's name.
  const std::vector<std::string>& arguments() const { return arguments_; }

  /// Later flags are listed under this heading in --help.
  void heading(std::string text) { heading_ = std::move(text); }

  /// A name without dashes is a positional argument. `kind` stands for the value in --help.
  void each_value(const std::string& name, const std::string& kind, const std::string& help,
                  const std::function<void(const std::string&)>& take, bool many = false,
                  Need need = Need::kOptional);
  void on_switch(const std::string& name, const std::string& help,
                 const std::function<void()>& take);

  /// Text or a path.
  template <class Text>
  void text(const std::string& name, const std::string& kind, const std::string& help, Text& target,
            Need need = Need::kOptional) {
    each_value(
        name, kind, help, [&target](const std::string& value) { target = value; }, false, need);
  }
  template <class Text>
  void texts(const std::string& name, const std::string& kind, const std::string& help,
             std::vector<Text>& target, Need need = Need::kOptional) {
    each_value(
        name, kind, help, [&target](const std::string& value) { target.emplace_back(value); }, true,
        need);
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

 private:
  CLI::App& command_;
  const std::vector<std::string>& arguments_;
  std::string heading_ = "Options";
};

}  // namespace quantc::cli
