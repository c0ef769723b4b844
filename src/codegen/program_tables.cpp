#include "codegen/program_tables.h"

#include <array>

#include "support/json.h"
#include "support/text.h"

namespace quantc {
namespace {

std::string text_of(kernels::Place place) {
  constexpr std::array<const char*, 5> kSpaces{"kAbsent", "kBlob", "kPrepared", "kArena",
                                               "kCaller"};
  return fmt::format("{{Space::{}, {}}}", kSpaces.at(static_cast<size_t>(place.space)),
                     place.offset);
}

}  // namespace

kernels::Range ProgramTables::add_inputs(const Plan::Step& step) {
  place_rows_ += "   ";
  return add_places(step.inputs);
}

kernels::Range ProgramTables::add_outputs(const Plan::Step& step) {
  const kernels::Range range = add_places(step.outputs);
  place_rows_ += '\n';
  return range;
}

std::string ProgramTables::includes() const {
  std::string lines;
  for (const std::string& header : headers_)
    lines += fmt::format("#include \"kernels/{}\"\n", header);
  return lines;
}

std::string ProgramTables::text() const {
  return table("Place", "kPlaces", place_count_, place_rows_) +
         transfers("kInputs", plan_.inputs()) + transfers("kOutputs", plan_.outputs());
}

std::string ProgramTables::table(std::string_view type, std::string_view name, size_t size,
                                 const std::string& rows) {
  return fmt::format("constexpr std::array<{}, {}> {}{{{{\n{}}}}};\n\n", type, size, name, rows);
}

std::string ProgramTables::facts_of(const Plan::Step& step) {
  const Plan::Work& work = step.work;
  std::string_view kernel = step.call.name;
  constexpr std::string_view kWrapper = "per_thread<";
  if (kernel.starts_with(kWrapper)) kernel.remove_prefix(kWrapper.size());
  Json facts{{"name", step.label},
             {"kernel", work.method.empty() ? kernel.substr(0, kernel.find_first_of("<>"))
                                            : std::string_view(work.method)},
             {"macs", work.macs},
             {"tasks", step.call.tasks * step.call.most_split}};
  if (!work.shape.empty()) facts["shape"] = work.shape;
  const std::string object = to_text(facts);
  return c_string_literal(object.substr(1, object.size() - 2));
}

kernels::Range ProgramTables::add_places(const Plan::Buffers& buffers) {
  for (const Plan::Buffer buffer : buffers)
    place_rows_ += fmt::format(" {},", text_of(plan_.place(buffer)));
  const int first = place_count_;
  place_count_ += static_cast<int>(buffers.size());
  return {first, place_count_};
}

std::string ProgramTables::transfers(std::string_view name,
                                     const std::vector<Plan::Transfer>& list) const {
  std::string rows;
  for (const Plan::Transfer& transfer : list)
    rows += fmt::format("    {{{}, {}}},\n", text_of(plan_.place(transfer.buffer)), transfer.bytes);
  return table("Transfer", name, list.size(), rows);
}

}  // namespace quantc
