#pragma once

#include <array>
#include <cstddef>
#include <list>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "arrays.hpp"
#include "objects.hpp"

namespace kerndock::python {

/// Python's values as `Argument`s, with what those refer to. The caller keeps the values alive.
class Values {
 public:
  struct Problem {
    std::size_t argument;
    std::string message;
  };

  explicit Values(std::size_t count);
  Values(const Values&) = delete;
  Values& operator=(const Values&) = delete;
  ~Values() = default;

  /// What can't be converted is noted in `problem`, for the caller to put a name to.
  void add(nb::handle value, std::string_view name = {});
  /// Converts one value, and throws what is wrong with it as `subject: ...`.
  const Argument& only(nb::handle value, std::string_view subject);

 private:
  /// A usual call takes nothing from the heap.
  std::array<std::byte, 4096> room_;
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};

 public:
  std::pmr::vector<Argument> arguments{&memory_};
  std::pmr::list<Array> arrays{&memory_};
  const BufferObject* first_buffer = nullptr;
  std::size_t numbers = 0;
  bool has_none = false;  ///< Or an ellipsis.
  std::optional<Problem> problem;

 private:
  template <class T>
  Argument number(T value);
  Argument integer(nb::handle value);
  Argument convert(nb::handle value);
  Argument convert_other(nb::handle value);
};

}  // namespace kerndock::python
