#pragma once

// What is true of a register wherever it is read, since every instruction that writes it makes it
// so.

#include <functional>
#include <set>
#include <string_view>

#include "ptx/body.hpp"

namespace kerndock::ptx {

/// They refer to the body.
using Registers = std::set<std::string_view>;

/// `gives` says whether an instruction's result has the property, if those registers have it. Each
/// is taken to until that is disproved, so one that a loop carries round keeps it.
Registers registers_always_given(
    const Body& body, const std::function<bool(const Instruction&, const Registers&)>& gives);

}  // namespace kerndock::ptx
