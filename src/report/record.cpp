#include "report/record.h"

#include <algorithm>

#include "data/text_file.h"
#include "quantize/scheme.h"
#include "support/files.h"
#include "support/json.h"
#include "support/text.h"

namespace quantc::report {
namespace {

using Cells = std::vector<std::string>;

const Cells kRecordHeading{"model",   "settings", "target",  "top1",   "top5",  "drop",
                           "verdict", "samples",  "sqnr_db", "metric", "value", "baseline"};
constexpr size_t kTextCells = 3;
/// Every record has the first of those columns.
constexpr size_t kNeededCells = 7;

/// How an existing table wants its rows.
struct RecordLayout {
  Cells columns = kRecordHeading;
  char separator = ',';
  bool has_decimal_commas = false;
};

/// None unless `line` is a record's heading. A spreadsheet may have moved columns, or added some.
std::optional<RecordLayout> layout_from(std::string line, std::string_view separators) {
  std::erase(line, '"');
  for (const char separator : separators) {
    RecordLayout layout{split(lower_case(line), separator), separator};
    for (std::string& name : layout.columns) name = std::string(trim(name));
    const auto has = [&](const std::string& name) {
      return std::ranges::count(layout.columns, name) > 0;
    };
    if (std::ranges::all_of(std::span(kRecordHeading).first(kNeededCells), has)) return layout;
  }
  return std::nullopt;
}

/// The method, and the flags that differ from the defaults.
std::string settings_as_flags(const std::string& stored) {
  const Json settings = parse_json_or_null(stored);
  if (!settings.is_object()) return "";
  const Json defaults = Json::parse(quantization::Scheme().to_json());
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

/// Of the table that a Markdown file ends in, if that is a record. There may be text before it.
std::optional<RecordLayout> markdown_layout(const std::string& text) {
  Cells lines = split(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  for (; !lines.empty() && lines.back().starts_with('|'); lines.pop_back()) {
    const std::string_view row = trim(lines.back());
    if (auto layout = layout_from(std::string(row.substr(1, row.size() - 2)), "|")) return layout;
  }
  return std::nullopt;
}

/// None for an empty file.
std::optional<RecordLayout> csv_layout(const fs::path& path) {
  const Cells lines = data::read_lines(path);
  if (std::ranges::all_of(lines, &std::string::empty)) return std::nullopt;
  for (const std::string& line : lines) {
    auto layout = layout_from(line, ",;\t|");
    if (!layout) continue;
    // Semicolons mostly come with decimal commas, unless the figures so far show otherwise.
    const auto has_point = [&](const std::string& row) {
      return std::ranges::any_of(split(row, layout->separator), [](const std::string& cell) {
        return cell.find('.') != std::string::npos && parse_number<double>(cell);
      });
    };
    layout->has_decimal_commas = layout->separator == ';' && std::ranges::none_of(lines, has_point);
    return layout;
  }
  fail_input("{}: it has no heading `{}`; restore that, or give --record another file",
             path.string(), join(kRecordHeading, ","));
}

void check_existing(const fs::path& path) {
  if (read_file(path).find('\0') != std::string::npos)
    fail_input("{}: a row cannot be added to it; save it as UTF-8", path.string());
  if (!is_markdown(path)) csv_layout(path);
}

/// `cells` are in kRecordHeading's order.
Cells laid_out(const Cells& cells, const RecordLayout& layout) {
  Cells row;
  for (const std::string& column : layout.columns) {
    const size_t index = std::ranges::find(kRecordHeading, column) - kRecordHeading.begin();
    std::string& cell = row.emplace_back(index < cells.size() ? cells[index] : "");
    if (layout.has_decimal_commas && index >= kTextCells) std::ranges::replace(cell, '.', ',');
  }
  return row;
}

/// What adds a row to the text so far.
std::string addition_to(const fs::path& path, const std::string& before, Cells cells) {
  const std::string line_end = before.find("\r\n") != std::string::npos ? "\r\n" : "\n";
  std::string text = before.empty() || before.ends_with('\n') ? "" : line_end;
  const auto existing = is_markdown(path) ? markdown_layout(before) : csv_layout(path);
  const RecordLayout layout = existing.value_or(RecordLayout());
  const auto add = [&](const Cells& row) {
    text += (is_markdown(path) ? markdown_row(row) : join(row, std::string(1, layout.separator))) +
            line_end;
  };
  if (!existing && is_markdown(path) && !before.empty()) text += line_end;
  if (!existing) add(kRecordHeading);
  if (!existing && is_markdown(path)) add(Cells(kRecordHeading.size(), "---"));
  // A table that lacks the columns for another task's figure gets it among the settings.
  const auto metric = cells.end() - 3;
  if (std::ranges::count(layout.columns, "value") == 0 && !metric->empty() && *metric != "top1" &&
      *metric != "agreement")
    cells[1] += fmt::format(" ({} {})", metric[0], metric[1]);
  for (std::string& cell : std::span(cells).first(kTextCells))
    cell = (is_markdown(path) ? markdown_text : csv_text)(printable(cell));
  add(laid_out(cells, layout));
  return text;
}

}  // namespace

Record::Record(fs::path path, const TakenFiles& other_files) : path_(std::move(path)) {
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
              is_gated ? verdict : "no gate",
              std::to_string(result.samples),
              figure(result.sqnr_db)};
  if (const auto metric = result.metric()) {
    cells.insert(cells.end(), {metric->key, figure(metric->value), figure(metric->baseline)});
  } else if (result.cosine) {
    cells.insert(cells.end(), {"cosine", fmt::format("{:.5f}", *result.cosine), ""});
  } else {
    cells.insert(cells.end(), {result.agreement ? "agreement" : "", figure(result.agreement), ""});
  }
  append_to_file(path_,
                 [&](const std::string& before) { return addition_to(path_, before, cells); });
}

}  // namespace quantc::report
