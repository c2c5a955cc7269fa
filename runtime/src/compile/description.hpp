#pragma once

// What the compiler says that a kernel takes, and whether the schema agrees.
// kerndock/glue/describe.hpp is the other end of this.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/unit.hpp"
#include "image/image.hpp"

namespace kerndock::compile {

/// A parameter's C++ type, or what it points to.
struct Description {
  std::uint32_t kind;
  std::uint32_t lanes;
  std::uint32_t size;
  std::uint32_t alignment;
  std::uint32_t pointer;

  /// A value of that type.
  static Description of(Type type);

  [[nodiscard]] bool is_pointer() const { return pointer != 0; }
  [[nodiscard]] bool is_const() const { return pointer == 2; }
  /// The schema's nearest type. There is none for `void`, or where only a name is known.
  [[nodiscard]] std::optional<Type> type() const;
  /// `const double* (f64)`.
  [[nodiscard]] std::string spelling() const;
};

struct Record {
  /// False where the entry names several functions, or a template with no arguments.
  bool found = false;
  /// For a global, its elements.
  std::uint32_t count = 0;
  std::vector<Description> items;
};

/// Reads the bytes of a `kerndock_glue::Record`.
Record read_record(std::string_view bytes);

/// The symbol for an entry, once the schema has been found to agree with `record`; else it throws,
/// with the manifest's line. Empty where the entry is missing, and may be.
std::optional<image::Symbol> check_entry(const Unit& unit, const Entry& entry,
                                         const Record& record);

}  // namespace kerndock::compile
