#include "codegen/emit/tables.h"

#include <array>

#include "support/json.h"
#include "support/text.h"

namespace quantc::codegen {
namespace {

std::string text_of(kernels::Place place) {
  constexpr std::array<const char*, 5> kSpaces{"kAbsent", "kBlob", "kPrepared", "kArena",
                                               "kCaller"};
  return fmt::format("{{Space::{}, {}}}", kSpaces.at(static_cast<size_t>(place.space)),
                     place.offset);
}

}  // namespace

std::array<kernels::Range, 2> ProgramTables::add(const Program::Call& call, size_t scratch_bytes) {
  headers_.insert(call.call.header);
  scratch_bytes_ = std::max(scratch_bytes_, scratch_bytes);
  place_rows_ += "   ";
  const std::array ranges{add_places(call.inputs), add_places(call.outputs)};
  place_rows_ += '\n';
  return ranges;
}

std::string ProgramTables::includes() const {
  std::string lines;
  for (const std::string& header : headers_)
    lines += fmt::format("#include \"kernels/{}\"\n", header);
  return lines;
}

std::string ProgramTables::text() const {
  return table("Place", "kPlaces", place_count_, place_rows_) +
         transfers("kInputs", program_.inputs()) + transfers("kOutputs", program_.outputs());
}

std::string ProgramTables::table(std::string_view type, std::string_view name, size_t size,
                                 const std::string& rows) {
  return fmt::format("constexpr std::array<{}, {}> {}{{{{\n{}}}}};\n\n", type, size, name, rows);
}

std::string ProgramTables::facts_of(const Program::Call& call) {
  Json facts{{"name", call.label},
             {"kernel", call.layer_kernel.empty() ? call.call.kernel.name : call.layer_kernel},
             {"macs", call.macs},
             {"tasks", call.call.tasks * call.call.most_split}};
  if (!call.layer_shape.empty()) facts["shape"] = call.layer_shape;
  const std::string object = to_text(facts);
  return c_string_literal(object.substr(1, object.size() - 2));
}

kernels::Range ProgramTables::add_places(const Addresses& addresses) {
  for (const Address address : addresses)
    place_rows_ += fmt::format(" {},", text_of(program_.place(address)));
  const int first = place_count_;
  place_count_ += static_cast<int>(addresses.size());
  return {first, place_count_};
}

std::string ProgramTables::transfers(std::string_view name,
                                     const std::vector<Program::Transfer>& list) const {
  std::string rows;
  for (const Program::Transfer& transfer : list)
    rows +=
        fmt::format("    {{{}, {}}},\n", text_of(program_.place(transfer.address)), transfer.bytes);
  return table("Transfer", name, list.size(), rows);
}

}  // namespace quantc::codegen
