#pragma once

#include <functional>

#include "codegen/lower/program.h"

namespace quantc::codegen {

/// The text of kernels::ProgramOf, which a processor's program and a GPU's have in common.
class ProgramTables {
 public:
  using KernelName = std::function<CppName(const KernelCall&)>;

  ProgramTables(const Program& program, const KernelName& name_of);

  std::string includes() const;
  /// The tables' definitions.
  std::string text() const;
  /// An initializer that refers to them.
  std::string members(const std::string& target, const std::string& blob) const;

 private:
  struct Table {
    const char* type;
    const char* name;
    const char* separator = "\n    ";
    std::vector<std::string> rows = {};
  };

  std::string text_of(const Dim& size);
  std::string text_of(const Address& address);
  /// Adds a row for each of `items`, and returns their range.
  template <class Item>
  std::string add_all(Table& table, const std::vector<Item>& items);
  void add_step(Table& table, const Program::Call& call, const CppName& name);
  void add_transfer(Table& table, const Program::Transfer& transfer);

  const Program& program_;
  Formulas formulas_;
  std::set<std::string> headers_;
  Table axes_{"Axis", "kAxes"};
  Table formula_rows_{"Formula", "kFormulas", " "};
  Table conditions_{"int", "kConditions", " "};
  Table dimensions_{"Size", "kDimensions", " "};
  Table inputs_{"Transfer", "kInputs"};
  Table outputs_{"Transfer", "kOutputs"};
  Table fields_{"Field", "kFields", " "};
  Table places_{"Place", "kPlaces", " "};
  Table buffers_{"ArenaBuffer", "kBuffers", " "};
  Table setup_{"Step", "kSetup"};
  Table steps_{"Step", "kSteps"};
};

}  // namespace quantc::codegen
