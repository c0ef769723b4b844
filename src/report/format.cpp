#include "report/format.h"

#include <fmt/core.h>

#include "ir/type.h"
#include "support/text.h"

namespace quantc::report {

std::string Table::text() const {
  std::vector<size_t> widths;
  for (const auto& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i + 1 < row.size(); ++i)
      widths[i] = std::max(widths[i], printable(row[i]).size());
  }
  std::string text;
  for (const auto& row : rows_) {
    for (size_t i = 0; i + 1 < row.size(); ++i)
      text += fmt::format("{:<{}}", printable(row[i]), widths[i] + 2);
    text += printable(row.back()) + '\n';
  }
  return text;
}

std::string size_text(size_t bytes) {
  const auto size = static_cast<double>(bytes);
  return size < 1e6 ? fmt::format("{:.0f} kB", size / 1e3) : fmt::format("{:.1f} MB", size / 1e6);
}

std::string text_of(const TensorInfo& tensor) {
  return fmt::format("{}: {}[{}]", tensor.name, tensor.dtype, to_string(tensor.shape));
}

std::string text_of(const EngineInfo& engine) {
  return engine.target.empty() ? engine.name : fmt::format("{} ({})", engine.name, engine.target);
}

void add_tensors(Table& table, const std::string& heading, const std::vector<TensorInfo>& tensors) {
  for (const TensorInfo& tensor : tensors) table.add({heading, text_of(tensor)});
}

void add_coverage(Table& table, const Coverage& coverage, size_t most_nodes) {
  table.add(
      {"int8", fmt::format("{:.1f}% of {:.1f} million multiply-adds{}",
                           coverage.int8_macs_percent(), static_cast<double>(coverage.macs) / 1e6,
                           coverage.exact() ? "; no float layer" : "")});
  if (coverage.wide_macs > 0)
    table.add({"16 bits", fmt::format("{:.1f}% of them read 16-bit activations",
                                      coverage.wide_macs_percent())});
  if (coverage.int8_macs == 0) return;
  const auto& nodes = coverage.float_nodes;
  for (size_t i = 0; i < std::min(nodes.size(), most_nodes); ++i)
    table.add({"float", fmt::format("{} ({}): {}", nodes[i].name, nodes[i].op, nodes[i].reason)});
  if (nodes.size() > most_nodes)
    table.add({"float", fmt::format("and {} more, which `quantc inspect` lists",
                                    nodes.size() - most_nodes)});
}

Json json_of(const TensorInfo& tensor) {
  Json json{{"name", tensor.name}, {"dtype", tensor.dtype}, {"shape", tensor.shape}};
  for (const std::string& axis : tensor.dims)
    json["dims"].push_back(axis.empty() ? Json() : Json(axis));
  return json;
}

Json json_of(const std::vector<TensorInfo>& tensors) {
  Json list = Json::array();
  for (const TensorInfo& tensor : tensors) list.push_back(json_of(tensor));
  return list;
}

Json json_of(const EngineInfo& engine) {
  return {{"engine", engine.name},
          {"target", engine.target.empty() ? Json() : Json(engine.target)}};
}

Json json_of(const Coverage& coverage) {
  Json nodes = Json::array();
  for (const FloatNode& node : coverage.float_nodes)
    nodes.push_back({{"name", node.name}, {"op", node.op}, {"reason", node.reason}});
  return {{"macs", coverage.macs},
          {"int8_macs_percent", coverage.int8_macs_percent()},
          {"wide_macs_percent", coverage.wide_macs_percent()},
          {"exact", coverage.exact()},
          {"float_nodes", nodes}};
}

Json parsed_or_null(const std::string& text) { return text.empty() ? Json() : Json::parse(text); }

}  // namespace quantc::report
