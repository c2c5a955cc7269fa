#include "tools/check/maker.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "bind/limits.hpp"
#include "bind/seeded_values.hpp"

namespace kerndock::tools::check {
namespace {

std::int64_t default_of(const schema::Parameter& integer) {
  const schema::Number value =
      schema::load_number(integer.type.element, integer.default_value.data());
  if (const auto* large = std::get_if<std::uint64_t>(&value)) {
    return static_cast<std::int64_t>(*large);
  }
  return std::get<std::int64_t>(value);
}

}  // namespace

std::string what_is_missing(const schema::KernelSchema& kernel,
                            const schema::Signature& signature) {
  const schema::CheckHints& hints = *kernel.hints;
  if (!hints.skip.empty()) return hints.skip;
  if (kernel.barrier) return "it touches memory that its buffers don't show; give check.examples";
  if (!signature.variants.back().declares_grid) {
    return "its schema has no threads or grid; give check.examples";
  }
  for (const schema::Parameter& parameter : signature.parameters) {
    if (parameter.is_buffer() && parameter.dimensions.empty() &&
        !hints.sizes.contains(parameter.name)) {
      return text("the size of {} is not in its schema; give it in check.sizes", parameter.name);
    }
    const bool is_read = parameter.role == Role::scalar || is_input(parameter);
    if (is_read && parameter.type.element == Element::bytes &&
        !hints.ranges.contains(parameter.name)) {
      return text("{} is a struct; give its bytes a range in check.ranges, or give check.examples",
                  parameter.name);
    }
  }
  return "";
}

Nulls optional_buffers(const schema::Signature& signature) {
  Nulls all;
  for (const schema::Parameter& parameter : signature.parameters) {
    all[parameter.index] = parameter.optional && !parameter.dimensions.empty();
  }
  return all;
}

std::vector<Nulls> ways_to_leave_out(const Nulls& all) {
  std::vector<Nulls> ways{{}, all};
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (!all[index]) continue;
    const Nulls alone = Nulls().set(index);
    for (const Nulls& way : {alone, all ^ alone}) {
      if (std::ranges::count(ways, way) == 0) ways.push_back(way);
    }
  }
  return ways;
}

UsualCalls find_usual_calls(std::span<const Nulls> ways,
                            const std::function<std::vector<Sizes>(const Nulls&)>& search) {
  constexpr std::size_t most_searches = 6;
  UsualCalls usual;
  for (std::size_t i = 0; i < std::min(ways.size(), most_searches) && usual.sizes.empty(); ++i) {
    if (i == 0 || ways[i].any()) usual = {ways[i], search(ways[i])};
  }
  return usual;
}

std::vector<const schema::Variant*> variants_left_out(
    const schema::Signature& signature, const std::set<const schema::Variant*>& reached) {
  std::vector<const schema::Variant*> left_out;
  for (const schema::Variant& variant : signature.variants) {
    if (!reached.contains(&variant) && !variant.may_be_missing) left_out.push_back(&variant);
  }
  return left_out;
}

Argument stand_in(const schema::Parameter& buffer, std::int64_t count) {
  // Binding wants the buffers to lie apart.
  const auto address = static_cast<std::uintptr_t>(buffer.index + 1) << 40;
  const auto* data = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  Argument argument = Argument::host(buffer.type, data, count, true);
  argument.kind = Argument::Kind::device;
  argument.name = buffer.name;
  return argument;
}

Maker::Maker(const manifest::Manifest& manifest, const schema::KernelSchema& kernel,
             const schema::Signature& signature, std::uint64_t seed)
    : manifest_(manifest),
      kernel_(kernel),
      signature_(signature),
      hints_(*kernel.hints),
      choices_(choices_of(signature, hints_)),
      random_(seed) {}

std::vector<Sizes> Maker::awkward(const Admits& admits) {
  return small_if_any([&] { return awkward_sizes(signature_, hints_, choices_, random_, admits); });
}

std::vector<Sizes> Maker::lopsided(const schema::KernelSchema& other, const Admits& admits) {
  return small_if_any(
      [&] { return lopsided_sizes(signature_, other, hints_, choices_, random_, admits); });
}

/// Small cases are quick, but some kernels have no such thing.
std::vector<Sizes> Maker::small_if_any(const std::function<std::vector<Sizes>()>& find) {
  std::vector<Sizes> found;
  for (const int bits : {16, 24}) {
    most_ = hints_.sizes.empty() ? std::int64_t{1} << bits : std::int64_t{1} << 28;
    if (found.empty()) found = find();
  }
  return found;
}

std::optional<Case> Maker::attempt(const Sizes& sizes, const Twist& twist) {
  const std::unique_ptr<bind::Call> call = bind(sizes, twist);
  if (!call || !is_admitted([&] { check_size(*call), fill(*call); })) return std::nullopt;
  if (twist.keeps_defaults) {
    words_.emplace_back(twist.spares_listed ? "every default but those in check.sizes"
                                            : "every default");
  }
  if (twist.block != 0) {
    words_.push_back(text("blocks of {}, which its schema lets a caller choose", twist.block));
  }
  case_.description = join(words_, ", ");
  return std::move(case_);
}

std::unique_ptr<bind::Call> Maker::bind(const Sizes& sizes, const Twist& twist) {
  std::unique_ptr<bind::Call> call;
  is_admitted([&] { call = start_case(sizes, twist); });
  return call;
}

bool Maker::takes_default(const schema::Parameter& scalar, const Twist& twist) const {
  return twist.keeps_defaults && !scalar.default_value.empty() &&
         !(twist.spares_listed && hints_.sizes.contains(scalar.name));
}

bool Maker::is_admitted(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    refusal_ = error.what();
  } catch (const schema::Expression::Undefined& undefined) {
    refusal_ = text("{} {}", undefined.expression->source(), undefined.reason);
  }
  return false;
}

std::unique_ptr<bind::Call> Maker::start_case(const Sizes& sizes, const Twist& twist) {
  case_ = {&kernel_, &signature_, "", {}, {}, nullptr, {}, {}, {}};
  case_.owner = scalars_ = std::make_shared<std::deque<Array>>();
  if (twist.block != 0) case_.launch.block = twist.block;
  words_.clear();
  slots_.fill(0);
  for (const auto& [name, type] : signature_.scope.types()) {
    words_.push_back(text("{} = {}", name, to_string(type)));
  }
  for (std::size_t i = 0; i < choices_.size(); ++i) {
    const Choice& choice = choices_[i];
    if (choice.kind == Choice::Kind::stride) continue;
    const schema::Parameter* owner = signature_.find(choice.name);
    pass(choice, owner != nullptr && takes_default(*owner, twist) ? default_of(*owner) : sizes[i]);
  }
  for (const schema::Parameter& parameter : signature_.parameters) {
    pass_the_rest(parameter, twist);
  }

  std::unique_ptr<bind::Call> call = case_.bind();
  for (const Choice& choice : choices_) {
    if (choice.kind != Choice::Kind::stride ||
        call->origins[choice.slot] == bind::origin::unknown) {
      continue;
    }
    pass(choice, call->values[choice.slot] + twist.gap);
  }
  if (twist.gap != 0) call = case_.bind();
  bind::check_limits(*call, schema::Limits{});
  check_ranges(*call);
  if (is_wanted_ && !is_wanted_(case_)) {
    fail(Code::bad_argument, "it is not such a call as is wanted");
  }
  return call;
}

Array Maker::make_array(std::string_view name, Type type, std::int64_t count, std::int64_t limit,
                        const std::int64_t* slots) {
  const Type lane = lane_type(type);
  return {lane, Layout(count * (type.size / lane.size)),
          bind::make_values(name, type, count, limit, hints_, slots, random_)};
}

void Maker::add(std::string_view name, Argument argument) {
  argument.name = name;
  case_.arguments.push_back(argument);
}

void Maker::pass(const Choice& choice, std::int64_t value) {
  if (choice.kind == Choice::Kind::count) {
    words_.push_back(text("{} has {}", choice.name, value));
    return add(choice.name, stand_in(*signature_.find(choice.name), value));
  }
  const schema::Parameter* owner = signature_.owner_of(choice.slot);
  if (owner != nullptr && owner->type.element == Element::boolean) value %= 2;
  const auto range = hints_.ranges.find(choice.name);
  if (range != hints_.ranges.end()) ranged_.insert(choice.slot);
  slots_[choice.slot] = value;
  words_.push_back(text("{} = {}", choice.name, value));
  const Array& kept =
      scalars_->emplace_back(parse_values(std::to_string(value), type_of<std::int64_t>));
  add(choice.name, Argument::scalar(kept.type, kept.bytes.data()));
}

void Maker::pass_the_rest(const schema::Parameter& parameter, const Twist& twist) {
  if (twist.nulls[parameter.index]) {
    words_.push_back(parameter.name + " = null");
    add(parameter.name, Argument::null());
  } else if (parameter.role == Role::scalar && parameter.slot == schema::slot::none) {
    if (takes_default(parameter, twist)) {
      return add(parameter.name, Argument::scalar(parameter.type, parameter.default_value.data()));
    }
    const Array& kept =
        scalars_->emplace_back(make_array(parameter.name, parameter.type, 1, 4, slots_.data()));
    add(parameter.name, Argument::scalar(parameter.type, kept.bytes.data()));
  }
}

void Maker::check_size(const bind::Call& call) const {
  std::int64_t threads = 1;
  for (schema::Slot axis = 0; axis < 6; ++axis) {
    threads = std::min(threads * call.values[schema::slot::block + axis], most_ + 1);
  }
  const bool too_large =
      std::any_of(signature_.buffers.begin(), signature_.buffers.end(), [&](std::uint16_t index) {
        return call.bound[index].bytes / signature_.parameters[index].type.size > most_;
      });
  if (threads > most_ || too_large) fail(Code::bad_argument, "the call is too large to check");
}

void Maker::check_ranges(const bind::Call& call) const {
  for (const schema::Slot slot : ranged_) {
    const auto range = bind::integers_in(hints_.ranges.find(signature_.scope.name(slot))->second,
                                         call.values.data());
    if (range && range->holds(call.values[slot])) continue;
    fail(Code::bad_argument, "{} is outside its range", call.explain(slot));
  }
}

void Maker::fill(const bind::Call& call) {
  case_.contents.resize(signature_.parameters.size());
  for (const schema::Parameter& parameter : signature_.parameters) {
    if (!is_input(parameter)) continue;
    const std::int64_t count = call.bound[parameter.index].bytes / parameter.type.size;
    if (count != 0 && schema::is_integer(parameter.type) &&
        !hints_.ranges.contains(parameter.name) && bind::index_limit(parameter, call) == 0) {
      fail(Code::bad_argument, "{} may hold indices into a buffer that is empty", parameter.name);
    }
    case_.contents[parameter.index] =
        make_array(parameter.name, parameter.type, count, bind::index_limit(parameter, call),
                   call.values.data())
            .bytes;
  }
  for (const manifest::GlobalSchema& global : manifest_.globals) {
    if (!hints_.ranges.contains(global.name) || signature_.find(global.name) != nullptr) continue;
    case_.globals[global.full_name] =
        make_array(global.name, global.type, global.count, 1, call.values.data());
  }
}

}  // namespace kerndock::tools::check
