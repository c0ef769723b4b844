#include "codegen/emit/tables.h"

#include "ir/axis_limits.h"
#include "ops/trace.h"
#include "support/json.h"
#include "support/text.h"

namespace quantc::codegen {
namespace {

/// A string literal with the members of a JSON object, for the profile.
std::string facts_of(const Program::Call& call) {
  Json facts{{"name", call.label},
             {"kernel", call.layer_kernel.empty() ? call.call.kernel.name : call.layer_kernel}};
  if (!call.layer_shape.empty()) facts["shape"] = call.layer_shape;
  if (call.weight_bytes > 0) facts["weight_bytes"] = call.weight_bytes;
  const std::string object = to_text(facts);
  return c_string_literal(object.substr(1, object.size() - 2));
}

}  // namespace

ProgramTables::ProgramTables(const Program& program, const KernelName& name_of)
    : program_(program), formulas_(program.open.axes) {
  for (const OpenAxis& axis : program.open.axes) {
    axes_.rows.push_back(fmt::format(
        "{{{}, {}}}", axis.usual, c_string_literal(limits_of(program.open, axis).text(axis.name))));
  }
  for (const Condition& condition : program.open.conditions.all())
    conditions_.rows.push_back(std::to_string(formulas_.add(condition.excess()).formula));
  for (const Program::Transfer& input : program.inputs()) add_transfer(inputs_, input);
  for (const Program::Transfer& output : program.outputs()) add_transfer(outputs_, output);
  for (const auto& [bytes, first, last, may_overwrite] : program.activations())
    buffers_.rows.push_back(
        fmt::format("{{{}, {}, {}, {}}}", text_of(bytes), first, last, may_overwrite));
  for (const Program::Call& call : program.setup()) add_step(setup_, call, name_of(call.call));
  for (const Program::Call& call : program.calls()) add_step(steps_, call, name_of(call.call));
  for (const auto& [operation, a, b] : formulas_.all())
    formula_rows_.rows.push_back(
        fmt::format("{{Operation{{{}}}, {}, {}}}", static_cast<int>(operation), a, b));
}

std::string ProgramTables::text_of(const Dim& size) {
  const auto [number, formula] = formulas_.add(size);
  return formula < 0 ? fmt::format("{{{}}}", number) : fmt::format("{{0, {}}}", formula);
}

std::string ProgramTables::text_of(const Address& address) {
  constexpr std::array kSpaces{"kAbsent", "kBlob", "kPrepared", "kArena", "kCaller"};
  return fmt::format("{{Space::{}, {}{}}}", kSpaces.at(static_cast<size_t>(address.space)),
                     address.index, address.offset.is(0) ? "" : ", " + text_of(address.offset));
}

template <class Item>
std::string ProgramTables::add_all(Table& table, const std::vector<Item>& items) {
  for (const Item& item : items) {
    if constexpr (std::is_same_v<Item, OpenField>) {
      table.rows.push_back(
          fmt::format("{{{}, {}}}", item.offset, formulas_.add(item.size).formula));
    } else {
      table.rows.push_back(text_of(item));
    }
  }
  return fmt::format("{{{}, {}}}", table.rows.size() - items.size(), table.rows.size());
}

void ProgramTables::add_step(Table& table, const Program::Call& call, const CppName& name) {
  headers_.insert(call.call.header);
  const std::vector<std::string> members{std::to_string(call.params_offset),
                                         std::to_string(call.call.params.size()),
                                         add_all(fields_, call.call.open_fields),
                                         text_of(call.call.tasks),
                                         text_of(call.call.scratch_bytes),
                                         add_all(places_, call.inputs),
                                         add_all(places_, call.outputs),
                                         text_of(call.macs),
                                         text_of(call.moved_bytes),
                                         facts_of(call)};
  table.rows.push_back(fmt::format("{{kernel<{}>, {{{}}}}}", name.text(), join(members, ", ")));
}

void ProgramTables::add_transfer(Table& table, const Program::Transfer& transfer) {
  const std::string shape = add_all(dimensions_, dims_of(transfer.value));
  table.rows.push_back(fmt::format("{{{}, {}, {}, {}}}", text_of(transfer.address),
                                   info(transfer.value->dtype()).size, shape,
                                   text_of(transfer.found_shape)));
}

std::string ProgramTables::includes() const {
  std::string lines;
  for (const std::string& header : headers_)
    lines += fmt::format("#include \"kernels/{}\"\n", header);
  return lines;
}

std::string ProgramTables::text() const {
  constexpr size_t kRowsInLine = 6;
  std::string text;
  for (const Table* table : {&setup_, &steps_, &places_, &buffers_, &inputs_, &outputs_, &axes_,
                             &dimensions_, &fields_, &conditions_, &formula_rows_}) {
    text += fmt::format("constexpr std::array<{}, {}> {}{{{{", table->type, table->rows.size(),
                        table->name);
    for (size_t i = 0; i < table->rows.size(); ++i)
      text +=
          fmt::format("{}{},", i % kRowsInLine == 0 ? "\n    " : table->separator, table->rows[i]);
    text += "}};\n\n";
  }
  return text;
}

std::string ProgramTables::members(const std::string& target, const std::string& blob) const {
  return fmt::format(
      "{{{{kAxes, kFormulas, kConditions, kDimensions, kInputs, kOutputs}}, kFields, kPlaces, "
      "kBuffers, kSetup, kSteps, {}, {}, \"{}\", {}, {}, {}}}",
      program_.shape_calls(), program_.batch_calls(), target, blob, program_.blob_bytes(),
      program_.prepared_bytes());
}

}  // namespace quantc::codegen
