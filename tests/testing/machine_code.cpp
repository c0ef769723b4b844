#include "testing/machine_code.h"

#include <algorithm>
#include <span>

#include "support/text.h"

namespace quantc::testing {
namespace {

using Instructions = std::span<const GpuFunction::Instruction>;

ptrdiff_t count_of(Instructions code, std::string_view word) {
  return std::ranges::count_if(
      code, [&](const auto& one) { return one.text.find(word) != std::string::npos; });
}

/// Where the branch at `index` goes, or `index` for any other instruction.
size_t destination(Instructions code, size_t index) {
  const std::string& text = code[index].text;
  if (text.find("BRA") == std::string::npos) return index;
  const int address = std::stoi(text.substr(text.rfind("0x")), nullptr, 16);
  return std::ranges::lower_bound(code, address, {}, &GpuFunction::Instruction::address) -
         code.begin();
}

}  // namespace

std::vector<GpuFunction> GpuFunction::all_in(const std::string& listing) {
  std::vector<GpuFunction> functions;
  for (const std::string& line : split(listing, '\n')) {
    const std::string text(trim(line));
    if (text.starts_with("Function : ")) functions.push_back({text});
    if (!text.starts_with("/*") || text.find(';') == std::string::npos) continue;
    functions.back().instructions.push_back(
        {std::stoi(text.substr(2), nullptr, 16), text.substr(0, text.find(';'))});
  }
  return functions;
}

double GpuFunction::share_of_products() const {
  const Instructions code = instructions;
  Instructions loop;
  for (size_t i = 0; i < code.size(); ++i) {
    const size_t first = destination(code, i);
    if (first >= i) continue;
    const Instructions body = code.subspan(first, i + 1 - first);
    if (count_of(body, "IMMA") > 0 && (loop.empty() || body.size() < loop.size())) loop = body;
  }
  size_t usual = 0;
  for (size_t i = 0; i < loop.size(); ++i, ++usual) {
    const size_t next = destination(loop, i);
    if (next <= i) continue;
    const Instructions skipped = loop.subspan(i, next - i);
    if (count_of(skipped, "IMMA") + count_of(skipped, "LDGSTS") + count_of(skipped, "STS") == 0)
      i = next - 1;
  }
  return loop.empty() ? 0
                      : static_cast<double>(count_of(loop, "IMMA")) / static_cast<double>(usual);
}

}  // namespace quantc::testing
