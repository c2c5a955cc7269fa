#include "bind/interface.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <optional>

#include "bind/binding.hpp"
#include "bind/step_arguments.hpp"

namespace kerndock::bind {
namespace {

/// The first name's value, and how much more each later one has. No two are alike, so a kernel
/// that mixes its extents up fits none. Between them they meet the usual `require`s.
struct Sizes {
  std::int64_t first;
  std::int64_t step;
};
constexpr std::array<Sizes, 5> sizes_to_try{{{192, 192}, {1024, 1024}, {16, 16}, {3, 2}, {2, 1}}};

[[noreturn]] void refuse_parameter(const Parameter& own, const Parameter& wanted,
                                   const Call& call) {
  call.refuse("it takes '{}' where the interface has '{}'", own.spelling, wanted.spelling);
}

/// The arguments of one call that keeps to an interface.
class TrialCall {
 public:
  TrialCall(const KernelSchema& kernel, const Signature& interface, Sizes sizes)
      : interface_(interface), call_(kernel, interface, 1) {
    for (Slot slot = slot::first_name; slot < interface.scope.size(); ++slot) {
      call_.values[slot] = sizes.first + sizes.step * (slot - slot::first_name);
    }
    for (const Parameter& parameter : interface.parameters) {
      arguments_.push_back(parameter.is_buffer() ? make_buffer(parameter, sizes)
                                                 : make_scalar(parameter));
    }
  }

  void check(std::int64_t sms) const {
    Binding binding(*call_.kernel, arguments_, {.sms = sms, .checks_limits = false});
    binding.bind({}, arguments_);
    const Call& call = binding.call();
    for (const Binding::Buffer& buffer : binding.buffers()) {
      const Parameter& wanted = interface_.parameters[buffer.place];
      const Parameter& own = call.signature->parameters[buffer.parameter];
      const std::int64_t bytes = arguments_[buffer.place].layout->reach() * wanted.type.size;
      if (own.type != wanted.type || own.role != wanted.role ||
          (wanted.optional && !own.optional) || call.bound[own.index].bytes != bytes) {
        refuse_parameter(own, wanted, call);
      }
    }
    for (const Parameter& own : call.signature->parameters) {
      const std::uint16_t place = binding.arrangement().place_of(own);
      if (own.is_buffer() || place == Arrangement::nowhere) continue;
      // A size must not become a setting, nor a count a fraction.
      const Parameter& wanted = interface_.parameters[place];
      if (schema::is_integer(own.type) != schema::is_integer(wanted.type) ||
          (own.inferable != wanted.inferable && (own.inferable || !own.default_value.empty()))) {
        refuse_parameter(own, wanted, call);
      }
    }
  }

 private:
  Argument make_buffer(const Parameter& buffer, Sizes sizes) {
    std::int64_t dense = 1;
    for (std::size_t axis = buffer.dimensions.size(); axis-- > 0;) {
      const auto& [extent, stride] = buffer.dimensions[axis];
      // A stride that has a name leaves gaps.
      const Slot named = stride ? stride->lone_name() : slot::none;
      if (named != slot::none) call_.values[named] = 2 * dense;
      dense = call_.evaluate(extent) * (stride ? call_.evaluate(*stride) : dense);
    }
    call_.bound[buffer.index].bytes = sizes.first * buffer.type.size;  // For `[*]`.
    return Argument::host(buffer.type, stand_in_address(buffer.index),
                          layouts_.emplace_back(call_.layout_of(buffer)), buffer.is_written());
  }

  Argument make_scalar(const Parameter& scalar) {
    std::int64_t* value = &call_.values[scalar.word];
    if (!scalar.inferable && scalar.type.lanes == 1 && scalar.type.element != Element::bytes) {
      // The last that fits.
      for (const double some : {1.0, static_cast<double>(std::max<std::int64_t>(*value, 1))}) {
        std::ignore = schema::store_number(some, scalar.type.element, value);
      }
    }
    return Argument::scalar(scalar.type, value);
  }

  const Signature& interface_;
  Call call_;
  std::deque<Layout> layouts_;
  std::vector<Argument> arguments_;
};

}  // namespace

void check_fits_interface(const KernelSchema& kernel, const Signature& interface,
                          std::int64_t sms) {
  std::optional<Error> first;
  for (const Sizes& sizes : sizes_to_try) {
    try {
      return TrialCall(kernel, interface, sizes).check(sms);
    } catch (const Error& error) {
      if (!first) first = error;
    }
  }
  fail(Code::bad_argument, "{}", first->what());
}

}  // namespace kerndock::bind
