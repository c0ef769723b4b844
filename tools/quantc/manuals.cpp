#include "manuals.h"

#include <memory>

#include "quantc/version.h"
#include "support/choice.h"

namespace quantc::cli {
namespace {

std::vector<const Flag*> options_of(const Declared& declared) {
  std::vector<const Flag*> options;
  for (const Flag& flag : declared.flags.all()) {
    if (!flag.is_positional()) options.push_back(&flag);
  }
  return options;
}

std::string bash_completion(const Commands& commands) {
  std::vector<std::string> names;
  std::string flag_cases;
  std::string value_cases;
  for (const Declared& declared : commands) {
    names.emplace_back(declared.command.name);
    flag_cases += fmt::format("      {}) words='--help", declared.command.name);
    for (const Flag* flag : options_of(declared)) {
      flag_cases += ' ' + flag->name();
      const std::string line =
          fmt::format("    {}) words='{}' ;;\n", flag->name(), join(flag->choices, " "));
      if (!flag->choices.empty() && value_cases.find(line) == std::string::npos)
        value_cases += line;
    }
    flag_cases += "' ;;\n";
  }
  return fmt::format(R"sh(_quantc() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  case ${{COMP_WORDS[COMP_CWORD - 1]}} in
    completion) words='bash fish zsh' ;;
{}  esac
  if ((COMP_CWORD == 1)); then
    words='{} --help --version'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _quantc quantc
)sh",
                     value_cases, join(names, " "), flag_cases);
}

std::string zsh_completion(const Commands& commands) {
  const auto quoted = [](const std::string& text) {
    return '\'' + replaced(text, "'", "'\\''") + '\'';
  };
  std::string names;
  std::string cases;
  for (const Declared& declared : commands) {
    names += ' ' + quoted(fmt::format("{}:{}", declared.command.name, declared.command.summary));
    cases += fmt::format("  {}) _arguments '*:file:_files'", declared.command.name);
    for (const Flag* flag : options_of(declared)) {
      const std::string values =
          flag->choices.empty() ? "_files" : '(' + join(flag->choices, " ") + ')';
      cases += " \\\n    " +
               quoted(fmt::format("*{}[{}]{}", flag->name(), replaced(flag->help, "]", "\\]"),
                                  flag->arity == Arity::kNone ? "" : ":value:" + values));
    }
    cases += " ;;\n";
  }
  return fmt::format(
      "#compdef quantc\nif ((CURRENT == 2)); then\n  local -a names=({})\n  _describe command "
      "names\n"
      "  return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in\n{}esac\n",
      names, cases);
}

std::string fish_completion(const Commands& commands) {
  const auto quoted = [](const std::string& text) {
    return '\'' + replaced(text, "'", "\\'") + '\'';
  };
  std::string text;
  for (const Declared& declared : commands) {
    const Command& command = declared.command;
    text += fmt::format("complete -c quantc -n __fish_use_subcommand -f -a {} -d {}\n",
                        command.name, quoted(command.summary));
    for (const Flag* flag : options_of(declared)) {
      const std::string values =
          flag->choices.empty() ? " -r" : " -x -a " + quoted(join(flag->choices, " "));
      text += fmt::format("complete -c quantc -n '__fish_seen_subcommand_from {}' -l {}{} -d {}\n",
                          command.name, flag->key(), flag->arity == Arity::kNone ? "" : values,
                          quoted(flag->help));
    }
  }
  return text;
}

constexpr const char* kManualEnd = R"(.SH ENVIRONMENT
.TP
.B QUANTC_CACHE_DIR
Where compiled libraries are cached; by default ~/.cache/quantc.
.TP
.B QUANTC_CACHE_MB
The cache's size limit; by default 2000.
.TP
.B CXX, CUDACXX
The C++ compiler, and nvcc.
.TP
.B NO_COLOR
If set, nothing is coloured.
.SH EXIT STATUS
0 done; 1 a tool or the system failed; 2 wrong usage; 3 a bad model or bad data; 4 a gate failed.
.SH SEE ALSO
The manual, in share/doc/quantc/docs.
)";

std::string manual_page(const Commands& commands) {
  const auto roff = [](const std::string& text) {
    return "\\&" + replaced(replaced(text, "\\", "\\e"), "-", "\\-");
  };
  std::string text = fmt::format(
      ".TH QUANTC 1 \"\" \"quantc {}\"\n.SH NAME\nquantc \\- post-training int8 quantization "
      "compiler "
      "for ONNX models\n.SH SYNOPSIS\n.B quantc\n.I COMMAND\n.RI [ ARGUMENT ]...\n.SH COMMANDS\n",
      version());
  std::string everywhere;
  for (const Declared& declared : commands) {
    text += fmt::format(".SS quantc {}\n{}.\n.PP\n.nf\n.B {}\n.fi\n", declared.command.name,
                        roff(declared.command.summary), roff(declared.command.example));
    for (const Flag& flag : declared.flags.all()) {
      const std::string names = flag.is_positional() ? "" : replaced(flag.names, ",", ", ") + ' ';
      const std::string entry = fmt::format(".TP\n\\fB{}\\fI{}\\fR\n{}.\n", roff(names),
                                            roff(flag.kind), roff(flag.help));
      if (flag.heading != "Everywhere") {
        text += entry;
      } else if (&declared == &commands.front()) {
        everywhere += entry;
      }
    }
  }
  return text + ".SH OPTIONS OF EVERY COMMAND\n" + everywhere + kManualEnd;
}

}  // namespace

void add_manual_commands(Commands& commands, const std::vector<std::string>& arguments) {
  const auto add = [&](const char* name, const char* summary, const char* example) -> Declared& {
    return commands.emplace_back(Declared{{name, summary, example, nullptr}, Flags(arguments), {}});
  };
  const auto shell = std::make_shared<std::string>();
  Declared& completion =
      add("completion", "Print a shell's completion script", "source <(quantc completion bash)");
  completion.flags.text("shell", "SHELL", "bash, fish or zsh", *shell, Need::kRequired);
  completion.action = [&commands, shell]() -> Outcome {
    if (one_of({"bash", "fish", "zsh"}, "the shell", *shell) == "bash")
      return {bash_completion(commands), ""};
    return {*shell == "zsh" ? zsh_completion(commands) : fish_completion(commands), ""};
  };
  add("man", "Print the manual page", "quantc man | man -l -").action = [&commands] {
    return Outcome{manual_page(commands), ""};
  };
}

}  // namespace quantc::cli
