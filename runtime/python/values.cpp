#include "values.hpp"

#include <algorithm>
#include <complex>

#include "convert.hpp"
#include "describe.hpp"

namespace kerndock::python {
namespace {

std::string not_a_value(nb::handle value) {
  return "it is " + describe(value) + ", which is not a number, an array or None";
}

}  // namespace

Argument Values::integer(nb::handle value) {
  int overflow = 0;
  const std::int64_t small = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow == 0) return number(small);
  if (std::uint64_t large = 0; nb::try_cast(value, large)) return number(large);
  return other_number(value);
}

Argument Values::other_number(nb::handle value) {
  const nb::object found = helper("_values", "from_number")(value);
  const nb::object nearest = found[0];
  if (PyLong_Check(nearest.ptr())) return integer(nearest);
  if (nb::cast<bool>(found[1])) {
    rounded_.push_back(arguments_.size());
    has_unsettled = true;
  }
  return number(nb::cast<double>(nearest));
}

Argument Values::array(Array&& found) {
  const Array& kept = arrays.emplace_back(std::move(found));
  if (kept.view.layout.shape().size() != 0 || kept.is_on_gpu()) return Argument::array(kept.view);
  // NumPy's and ctypes' scalars look like arrays, but can't be indexed.
  if (kept.kind->by_dlpack || PySequence_Check(kept.source.ptr()) != 0) {
    has_unsettled = true;
    return Argument::array(kept.view);
  }
  ++numbers;
  return Argument::scalar(kept.view.type, kept.view.data);
}

Argument Values::placeholder(nb::handle value) {
  const Shape shape = to_shape(value.attr("shape"));
  const nb::object strides = value.attr("strides");
  layouts_.push_front(strides.is_none() ? Layout(shape) : Layout(shape, to_shape(strides)));
  return Argument::placeholder(to_type(value.attr("dtype")), layouts_.front());
}

Argument Values::convert(nb::handle value) {
  PyObject* object = value.ptr();
  if (PyBool_Check(object)) return number(object == Py_True);
  if (PyLong_Check(object)) return integer(value);
  if (value.is_none() || object == Py_Ellipsis) {
    has_none = true;
    return value.is_none() ? Argument::null() : Argument{};
  }
  if (PyUnicode_Check(object)) {
    // It holds a number's place until `settle` knows whose choice it is.
    words_.push_back({arguments_.size(), cells_.size(), value});
    has_unsettled = true;
    return number(std::int64_t{0});
  }
  const bool is_list = PyList_Check(object) || PyTuple_Check(object);
  if (std::optional<Array> found =
          read_array(is_list ? helper("_values", "from_list")(value) : nb::borrow(value))) {
    return array(std::move(*found));
  }
  if (PyComplex_Check(object)) {
    return number(std::complex(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object)));
  }
  if (std::optional<Array> found = read_cuda_interface(value, shared_.runtime())) {
    return array(std::move(*found));
  }
  if (PyIndex_Check(object) != 0) return integer(nb::int_(value));
  if (PyNumber_Check(object) != 0) return other_number(value);
  if (nb::isinstance(value, helper("_placeholder", "Placeholder"))) return placeholder(value);
  refuse(not_a_value(value));
}

void Values::note_problem(std::size_t index, std::string_view message) {
  if (!problem) problem = {index, std::string(message)};
}

void Values::choose(const Word& word, const Place& place) {
  if (!place.choices) return note_problem(word.index, not_a_value(word.text));
  const Meta& chosen = (*place.choices)[text_of(word.text)];
  if (!chosen.has_value()) {
    const nb::object names = nb::str(", ").attr("join")(to_plain(*place.choices));
    return note_problem(
        word.index,
        text_of(nb::str("{!r} is not among its choices, which are {}").format(word.text, names)));
  }
  const auto put = [&](auto value) {
    arguments_[word.index].type = type_of<decltype(value)>;
    std::memcpy(cells_[word.cell].data(), &value, sizeof value);
  };
  if (const auto flag = chosen.boolean()) return put(*flag);
  if (const auto whole = chosen.integer()) return put(*whole);
  put(chosen.number().value_or(0));
}

void Values::add_other(nb::handle value) {
  const auto note = [&](std::string_view message) {
    const nb::object advice = helper("_tracing", "advice_for")(value);
    note_problem(arguments_.size(), std::string(message).append(text_of(advice)));
    arguments_.emplace_back();
  };
  try {
    arguments_.push_back(convert(value));
  } catch (const Error& error) {
    note(error.what());
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception) || error.matches(PyExc_MemoryError)) throw;
    const nb::str message(error.value());
    note(text_of(message).substr(0, text_of(message).find('\n')));
  }
}

void Values::add_type(std::string_view name, nb::handle value) {
  if (value.is_none()) return;
  ++numbers;
  arguments_.push_back(Argument::type_choice(name, to_type(value)));
}

void Values::settle(std::size_t index, const Place& place) {
  for (const Word& word : words_) {
    if (word.index == index) return choose(word, place);
  }
  if (place.role != Role::scalar) return;
  if (place.takes_integers &&
      std::find(rounded_.begin(), rounded_.end(), index) != rounded_.end()) {
    note_problem(index, "it is not a 64-bit integer, though it is near one");
  }
  Argument& argument = arguments_[index];
  const Array* single = array_of(argument);
  if (single == nullptr || single->is_on_gpu() || single->view.layout.shape().size() != 0 ||
      argument.type.element == Element::bytes || argument.type.lanes != 1) {
    return;
  }
  const std::string_view name = argument.name;
  argument = Argument::scalar(
      argument.type, std::memcpy(cells_.emplace_back().data(), argument.data, argument.type.size));
  argument.name = name;
  ++numbers;
  arrays.remove_if([&](const Array& some) { return &some == single; });
}

void Values::settle_each(const Callee& callee) {
  const auto places = callee.places_of(arguments());
  for (std::size_t index = 0; index < places->size(); ++index) settle(index, (*places)[index]);
  if (problem) callee.refuse_argument(arguments(), problem->argument, problem->message);
}

void Values::leave_out_outputs(const Callee& callee) {
  for (const std::string& name : callee.outs) {
    if (std::ranges::count(arguments_, name, &Argument::name) != 0) {
      refuse(callee.name + ": an op returns " + name + "; to write into an array, call the Kernel");
    }
    arguments_.push_back({.name = name});
  }
}

const Array* Values::array_of(const Argument& argument) const {
  const auto found = std::find_if(arrays.begin(), arrays.end(), [&](const Array& some) {
    return argument.layout == &some.view.layout;
  });
  return found != arrays.end() ? &*found : nullptr;
}

const Argument& Values::only(nb::handle value, std::string_view subject, const Place& place) {
  add(value);
  settle(0, place);
  if (problem) refuse(std::string(subject) + ": " + problem->message);
  return arguments_.back();
}

}  // namespace kerndock::python
