#pragma once

#include "codegen/lower/program.h"

namespace quantc::codegen {

/// The text of the tables that a processor's program and a GPU's have in common.
class ProgramTables {
 public:
  explicit ProgramTables(const Program& program) : program_(program) {}

  /// Returns where the call's inputs and its outputs lie in the table of places.
  std::array<kernels::Range, 2> add(const Program::Call& call, size_t scratch_bytes);

  size_t scratch_bytes() const { return scratch_bytes_; }
  std::string includes() const;
  /// kPlaces, kInputs and kOutputs.
  std::string text() const;

  static std::string table(std::string_view type, std::string_view name, size_t size,
                           const std::string& rows);
  /// A string literal with the members of a JSON object, for the profile.
  static std::string facts_of(const Program::Call& call);

 private:
  kernels::Range add_places(const Addresses& addresses);
  std::string transfers(std::string_view name, const std::vector<Program::Transfer>& list) const;

  const Program& program_;
  std::set<std::string> headers_;
  std::string place_rows_;
  int place_count_ = 0;
  size_t scratch_bytes_ = 0;
};

}  // namespace quantc::codegen
