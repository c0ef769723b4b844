#include "report/record.h"

#include <algorithm>

#include "data/text_file.h"
#include "quantize/scheme.h"
#include "support/files.h"
#include "support/json.h"
#include "support/text.h"

namespace quantc {
namespace {

using Cells = std::vector<std::string>;

const Cells kRecordHeading{"model", "settings", "target", "top1", "top5", "drop", "verdict"};
constexpr size_t kTextCells = 3;

/// The method, and the flags that differ from the defaults.
std::string settings_as_flags(const std::string& stored) {
  const Json settings = parse_json_or_null(stored);
  if (!settings.is_object()) return "";
  const Json defaults = Json::parse(Scheme::from({}).to_json());
  std::vector<std::string> words;
  for (const auto& [key, value] : settings.items()) {
    const bool is_method = key == "calib_method";
    if (!is_method && value == defaults.value(key, Json())) continue;
    std::string flag = key;
    std::ranges::replace(flag, '_', '-');
    if (value.is_boolean()) {
      words.push_back((value == true ? "--" : "--no-") + flag);
      continue;
    }
    for (const Json& one : value) {
      const std::string text = one.is_string() ? one.get<std::string>() : to_text(one);
      words.push_back(is_method ? text : fmt::format("--{} {}", flag, text));
    }
  }
  return join(words, " ");
}

/// A spreadsheet would run text that starts like a formula, unless an apostrophe comes first.
std::string csv_text(const std::string& text) {
  std::string cell = trim(text).find_first_of("=+-@") == 0 ? "\"'" : "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

/// Within a code span, nothing is markup, a link or a mention; only the table's bars still count.
std::string markdown_text(const std::string& text) {
  if (text.empty()) return "";
  std::string fence = "`";
  while (text.find(fence) != std::string::npos) fence += '`';
  const std::string edge = fence.size() > 1 ? " " : "";
  std::string cell;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '|') cell += i > 0 && text[i - 1] == '\\' ? " \\" : "\\";
    cell += text[i];
  }
  return fence + edge + cell + edge + fence;
}

std::string markdown_row(const Cells& cells) { return "| " + join(cells, " | ") + " |"; }

bool is_markdown(const fs::path& path) { return extension_of(path) == ".md"; }

/// What must come between the text so far and a new row. Markdown may have text around its tables.
std::string lead_in(const fs::path& path, const std::string& before, const std::string& line_end) {
  std::string text = before.empty() || before.ends_with('\n') ? "" : line_end;
  if (!is_markdown(path)) return before.empty() ? join(kRecordHeading, ",") + line_end : text;
  const size_t heading = before.rfind(markdown_row(kRecordHeading));
  Cells lines = split(heading == std::string::npos ? "" : before.substr(heading), '\n');
  if (lines.back().empty()) lines.pop_back();
  const auto is_row = [](const std::string& line) { return line.starts_with('|'); };
  if (!lines.empty() && std::ranges::all_of(lines, is_row)) return text;
  if (!before.empty()) text += line_end;
  return text + markdown_row(kRecordHeading) + line_end +
         markdown_row(Cells(kRecordHeading.size(), "---")) + line_end;
}

void check_existing(const fs::path& path) {
  const std::string bytes = read_file(path);
  if (bytes.find('\0') != std::string::npos)
    fail_input("{}: a row cannot be added to it; save it as UTF-8", path.string());
  if (bytes.empty() || is_markdown(path)) return;
  std::string heading = read_lines(path).front();
  std::erase(heading, '"');
  if (heading != join(kRecordHeading, ","))
    fail_input("{}: its first line is not `{}`; restore that, or give --record another file",
               path.string(), join(kRecordHeading, ","));
}

}  // namespace

Record::Record(fs::path path, const std::vector<fs::path>& other_files) : path_(std::move(path)) {
  if (path_.empty()) return;
  if (!is_markdown(path_) && extension_of(path_) != ".csv")
    fail_usage("--record {}: the name must end in .csv or .md", path_.string());
  check_output_path(path_, other_files);
  if (fs::exists(path_)) check_existing(path_);
}

void Record::add(const fs::path& model, const std::string& settings, const EvalResult& result,
                 bool is_gated) const {
  if (path_.empty()) return;
  const auto figure = [](std::optional<double> value) {
    return value ? fmt::format("{:.2f}", *value) : "";
  };
  const char* verdict = result.failed_gates.empty() ? "passed" : "failed";
  Cells cells{model.string(),
              settings_as_flags(settings),
              result.engine.target.empty() ? result.engine.name : result.engine.target,
              figure(result.top1),
              figure(result.top5),
              figure(result.drop()),
              is_gated ? verdict : "no gate"};
  for (std::string& cell : std::span(cells).first(kTextCells))
    cell = (is_markdown(path_) ? markdown_text : csv_text)(printable(cell));
  append_to_file(path_, [&](const std::string& before) {
    const std::string line_end = before.find("\r\n") != std::string::npos ? "\r\n" : "\n";
    return lead_in(path_, before, line_end) +
           (is_markdown(path_) ? markdown_row(cells) : join(cells, ",")) + line_end;
  });
}

}  // namespace quantc
