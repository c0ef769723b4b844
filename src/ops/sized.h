#pragma once

#include <type_traits>

#include "ir/dim.h"

namespace quantc::inline ops {

/// An `int` among a kernel's parameters that a library fills in for each shape.
struct OpenField {
  size_t offset;
  Dim size;
};

/// A kernel's parameters, or a part of them, whose sizes may be open.
template <class Params>
struct Sized {
  static_assert(std::is_trivially_copyable_v<Params> && alignof(Params) == 4, "see kernels::Task");

  Params known{};  ///< With 0 for each open size.
  std::vector<OpenField> open = {};

  /// From all its members in order, each of which may be a Dim or Sized too.
  template <class... Members>
  static Sized of(const Members&... members) {
    static_assert((sizeof(known_part(members)) + ...) == sizeof(Params));
    Sized sized{{known_part(members)...}};
    size_t offset = 0;
    ((sized.note(offset, members), offset += sizeof(known_part(members))), ...);
    return sized;
  }

  Params* operator->() { return &known; }

  /// `field` lies within `known`.
  template <class Field, class Given>
  void set(Field& field, const Given& value) {
    field = known_part(value);
    const size_t offset = reinterpret_cast<char*>(&field) - reinterpret_cast<char*>(&known);
    std::erase_if(open, [&](const OpenField& old) { return old.offset - offset < sizeof field; });
    note(offset, value);
  }

 private:
  static int known_part(const Dim& size) { return static_cast<int>(size.number()); }
  template <class Part>
  static Part known_part(const Sized<Part>& part) {
    return part.known;
  }
  template <class Plain>
  requires(alignof(Plain) == 4) static Plain known_part(const Plain& value) { return value; }

  template <class Member>
  void note(size_t offset, const Member& member) {
    if constexpr (std::is_same_v<Member, Dim>) {
      if (!member.is_known()) open.push_back({offset, member});
    } else if constexpr (requires { member.open; }) {
      for (const OpenField& field : member.open)
        open.push_back({offset + field.offset, field.size});
    }
  }
};

}  // namespace quantc::inline ops
