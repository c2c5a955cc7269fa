#pragma once

// Following a kernel's parameters through its registers: which are pointers, and what is done
// through each.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "ptx/body.hpp"

namespace kerndock::ptx {

struct ParameterUsage {
  bool is_address = false;
  bool is_read = false;
  /// By a store or an atomic.
  bool is_written = false;
  /// It reaches a call, memory, or arithmetic other than a sum, so anything may be done through it.
  bool escapes = false;
  /// The type of the first access through it, such as `f32`. Empty if there is none.
  std::string element;
  /// In bytes.
  std::uint64_t widest_access = 0;

  [[nodiscard]] bool is_only_read() const { return is_read && !is_written && !escapes; }
};

/// What an address is based on: a parameter, by its place, or one of these.
using Base = std::size_t;
constexpr Base shared_base = std::numeric_limits<Base>::max();
/// A local array, a constant or a struct that is passed by value.
constexpr Base private_base = shared_base - 1;
constexpr Base variable_base = shared_base - 2;

/// The lines of a matrix that a warp loads or stores as one.
struct Tile {
  std::uint32_t lines = 0;
  std::uint32_t line_bytes = 0;
  std::uint32_t element_bytes = 0;
  /// In elements. Null where there are no gaps.
  const Operand* pitch = nullptr;
};

/// One address of an instruction.
struct Access {
  const Operand* address = nullptr;
  bool reads = false;
  bool writes = false;
  /// For a tile, of each aligned piece. It is 0 where they aren't known.
  std::uint64_t bytes = 0;
  Tile tile{};
  /// Empty for an address that was loaded from memory.
  std::set<Base> bases{};

  [[nodiscard]] bool is_atomic() const { return reads && writes; }
};

struct Usage {
  std::vector<ParameterUsage> parameters;
  /// All but those of the `param` space. It points into the body.
  std::map<const Instruction*, std::vector<Access>> accesses;
};

/// Which parameters are pointers is a guess. What may be written through one is not.
Usage usage_of(const Module& module, const Function& kernel, const Body& body);

/// Whether operand `place` is a term of the result, so that an address stays one.
bool is_term(const Instruction& instruction, std::size_t place);

/// Whether a load or a store is one by which threads may tell each other something.
bool is_ordered(const Instruction& access);

/// By a load, a store or an atomic. It is 0 where they aren't known.
std::uint64_t bytes_moved(const Instruction& instruction);

/// The body's own variable of that name, or else the module's, or null.
const Variable* find_variable(const Module& module, const Body& body, std::string_view name);

/// The bits of PTX's `s32` or `b64`, and 1 for `pred`. It is 0 for a type that isn't an integer.
unsigned integer_bits(std::string_view type);

}  // namespace kerndock::ptx
