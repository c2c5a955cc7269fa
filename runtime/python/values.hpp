#pragma once

// Python's values as a call's arguments.

#include <array>
#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstring>
#include <forward_list>
#include <list>
#include <optional>
#include <span>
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

  /// No more than `count` may be added.
  [[gnu::always_inline]] Values(const SharedRuntime& shared, std::size_t count) : shared_(shared) {
    if (count > usual) [[unlikely]] {
      cells_.reserve(count);
    }
  }
  Values(const Values&) = delete;
  Values& operator=(const Values&) = delete;
  ~Values() = default;

  /// What can't be converted is noted in `problem`, for the caller to put a name to.
  [[gnu::always_inline]] void add(nb::handle value, std::string_view name = {}) {
    if (value.type().ptr() == BufferObject::type && nb::inst_ready(value)) {
      arguments_.push_back(Argument::device(nb::inst_ptr<BufferObject>(value)->buffer));
      has_buffer = true;
    } else if (PyFloat_CheckExact(value.ptr())) {
      arguments_.push_back(number(PyFloat_AsDouble(value.ptr())));
    } else if (std::int64_t small = 0;
               PyLong_CheckExact(value.ptr()) && nb::try_cast(value, small)) {
      arguments_.push_back(number(small));
    } else {
      add_other(value);
    }
    arguments_.back().name = name;
  }

  /// The same, under the name that `callee`, which may be null, has for a keyword.
  [[gnu::always_inline]] void add_keyword(const Callee* callee, std::string_view keyword,
                                          nb::handle value) {
    const std::string_view name = callee != nullptr ? callee->name_for(keyword) : keyword;
    callee != nullptr && callee->has_type(name) ? add_type(name, value) : add(value, name);
  }

  /// Reads an argument as its place requires, where that matters: an array with no dimensions may
  /// be a scalar, a number that had to be rounded is no integer, and a str is one of its choices.
  void settle(std::size_t index, const Place& place);

  /// Settles each, if there is need, and throws any `problem` with its parameter's name.
  [[gnu::always_inline]] void settle_all(const Callee& callee) {
    if (has_unsettled || problem) settle_each(callee);
  }
  /// Leaves out each of the kernel's outputs, by name, so that no position means one.
  void leave_out_outputs(const Callee& callee);

  /// Converts one value, and throws what is wrong with it as `subject: ...`.
  const Argument& only(nb::handle value, std::string_view subject,
                       const Place& place = {"", Role::in, false});

  /// Null unless `argument` is made from one of `arrays`.
  [[nodiscard]] const Array* array_of(const Argument& argument) const;

  [[nodiscard]] std::span<const Argument> arguments() const {
    return {arguments_.data(), arguments_.size()};
  }

  std::list<Array> arrays;
  std::size_t numbers = 0;  ///< And types.
  bool has_buffer = false;
  bool has_none = false;  ///< Or an ellipsis.
  bool has_unsettled = false;
  std::optional<Problem> problem;

 private:
  /// A `str`, which may name a choice.
  struct Word {
    std::size_t index;
    std::size_t cell;
    nb::handle text;
  };

  /// A call with no more than this takes nothing from the heap.
  static constexpr std::size_t usual = 16;

  template <class T>
  [[gnu::always_inline]] Argument number(T value) {
    ++numbers;
    return Argument::scalar(type_of<T>,
                            std::memcpy(cells_.emplace_back().data(), &value, sizeof value));
  }

  void settle_each(const Callee& callee);
  void add_type(std::string_view name, nb::handle value);
  void add_other(nb::handle value);
  Argument integer(nb::handle value);
  Argument other_number(nb::handle value);
  Argument array(Array&& found);
  Argument placeholder(nb::handle value);
  Argument convert(nb::handle value);
  void choose(const Word& word, const Place& place);
  void note_problem(std::size_t index, std::string_view message);

  const SharedRuntime& shared_;
  std::vector<std::size_t> rounded_;
  std::vector<Word> words_;
  std::forward_list<Layout> layouts_;  ///< Of placeholders.
  boost::container::small_vector<Argument, usual> arguments_;
  boost::container::small_vector<std::array<double, 2>, usual> cells_;
};

}  // namespace kerndock::python
