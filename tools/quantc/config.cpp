#include "config.h"

#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <set>

#include "data/text_file.h"
#include "quantc/error.h"
#include "support/json.h"
#include "support/text.h"

namespace quantc::cli {
namespace {

bool is_about_the_file(const std::string& key) { return key == "config" || key == "print-config"; }

std::string shortest_text(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number).ptr};
}

class ConfigFile {
 public:
  explicit ConfigFile(std::string path) : path_(std::move(path)) {
    try {
      table_ = toml::parse(data::read_text(path_));
    } catch (const toml::parse_error& error) {
      refuse(error.source(), printable(error.description()));
    } catch (const Error& error) {
      throw Error(ErrorKind::kUsage, std::string("--config ") + error.what());
    }
  }

  /// Every key is checked, whichever command runs.
  void apply(Commands& commands, Declared& chosen) {
    for (const Flag& flag : chosen.flags.all()) {
      if (!flag.values.empty()) from_command_line_.insert(without_negation(flag.key()));
    }
    for (const auto& [key, node] : table_) {
      if (node.is_table()) continue;
      check_key(key, keys_of(commands, nullptr));
      set(chosen.flags, key, node);
    }
    for (const auto& [name, section] : table_) {
      if (!section.is_table()) continue;
      Declared& owner = command_named(name, commands);
      for (const auto& [key, node] : *section.as_table()) {
        check_key(key, keys_of(commands, &owner));
        if (&owner == &chosen) set(chosen.flags, key, node);
      }
    }
  }

 private:
  [[noreturn]] void refuse(const toml::source_region& where, const std::string& problem) const {
    fail_usage("{}, line {}: {}", path_, where.begin.line, problem);
  }

  static std::string dashed(const toml::key& key) {
    std::string text(key.str());
    std::ranges::replace(text, '_', '-');
    return text;
  }

  static std::string without_negation(const std::string& key) {
    return key.substr(key.starts_with("no-") ? 3 : 0);
  }

  /// Of one command, or of all.
  static std::vector<std::string> keys_of(const Commands& commands, const Declared* only) {
    std::vector<std::string> keys;
    for (const Declared& declared : commands) {
      for (const Flag& flag : declared.flags.all()) {
        if ((only == nullptr || only == &declared) && !is_about_the_file(flag.key()))
          keys.push_back(flag.key());
      }
    }
    return keys;
  }

  void check_key(const toml::key& key, const std::vector<std::string>& known) const {
    if (std::ranges::count(known, dashed(key)) == 0)
      refuse(key.source(), "there is no key " + quote(key.str()) + suggestion(dashed(key), known));
  }

  Declared& command_named(const toml::key& name, Commands& commands) const {
    std::vector<std::string> known;
    for (Declared& declared : commands) {
      if (name.str() == declared.command.name) return declared;
      known.emplace_back(declared.command.name);
    }
    refuse(name.source(),
           "there is no command " + quote(name.str()) + suggestion(dashed(name), known));
  }

  std::string text_of(const toml::key& key, const toml::node& node) const {
    if (const auto* text = node.as_string();
        text != nullptr && !text->get().empty() && text->get().find('\0') == std::string::npos)
      return text->get();
    if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
    if (const auto* real = node.as_floating_point()) return shortest_text(real->get());
    refuse(node.source(), quote(key.str()) + " takes text that is not empty, or a number");
  }

  void set_switch(Flags& flags, Flag& flag, const toml::node& node) const {
    if (!node.is_boolean()) refuse(node.source(), quote(flag.key()) + " takes true or false");
    const std::string plain = without_negation(flag.key());
    Flag* opposite = flags.find(plain == flag.key() ? "no-" + plain : plain);
    const bool is_on = node.as_boolean()->get();
    flag.values.assign(is_on ? 1 : 0, "true");
    if (opposite != nullptr) opposite->values.assign(is_on ? 0 : 1, "true");
  }

  void set(Flags& flags, const toml::key& key, const toml::node& node) const {
    Flag* flag = flags.find(dashed(key));
    if (flag == nullptr || from_command_line_.contains(without_negation(flag->key()))) return;
    if (flag->arity == Arity::kNone) return set_switch(flags, *flag, node);
    if (!node.is_array()) {
      flag->values = {text_of(key, node)};
      return;
    }
    flag->values.clear();
    for (const toml::node& element : *node.as_array())
      flag->values.push_back(text_of(key, element));
    if (flag->arity != Arity::kOne) return;
    if (flag->kind.find('[') == std::string::npos || flag->values.empty())
      refuse(node.source(), quote(key.str()) + " takes one value, not a list");
    flag->values = {join(flag->values, ",")};
  }

  std::string path_;
  toml::table table_;
  std::set<std::string> from_command_line_;
};

std::string as_toml(const Flag& flag, const std::string& value) {
  if (flag.arity == Arity::kNone) return value;
  const auto whole = parse_number<int64_t>(value);
  if (whole && (flag.kind == "N" || flag.kind == "X")) return std::to_string(*whole);
  if (const auto real = parse_number<double>(value);
      real && flag.kind == "X" && std::abs(*real) < 1e15)
    return shortest_text(*real);
  std::string text = to_text(Json(value));  // TOML's strings are JSON's, less a bare DEL
  if (Json::parse(text) != value || value.find('\x7f') != std::string::npos)
    fail_usage("{} {} is not UTF-8 text, so a TOML file cannot hold it", flag.name(), quote(value));
  return text;
}

}  // namespace

void apply_config(const std::string& path, Commands& commands, Declared& chosen) {
  if (!path.empty()) ConfigFile(path).apply(commands, chosen);
}

Outcome printed_config(const Declared& chosen) {
  std::string text = fmt::format("[{}]\n", chosen.command.name);
  for (const Flag& flag : chosen.flags.all()) {
    if (flag.values.empty() || is_about_the_file(flag.key())) continue;
    std::vector<std::string> values;
    for (const std::string& value : flag.values) values.push_back(as_toml(flag, value));
    const bool is_list = flag.arity == Arity::kRepeated || flag.arity == Arity::kMany;
    text += flag.key() + " = " + (is_list ? '[' + join(values, ", ") + ']' : values[0]) + '\n';
  }
  return {text, to_text(Json{{"config", text}}, 2)};
}

}  // namespace quantc::cli
