#include "calls.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "bind/seeded_values.hpp"
#include "bind/sizes.hpp"
#include "tools/check/cases.hpp"
#include "tools/check/maker.hpp"

namespace kerndock::tuner {
namespace {

tools::Array array_of(Type type, std::string bytes) {
  const Type lane = tools::lane_type(type);
  const Layout flat(bytes.size() / lane.size);
  return {lane, flat, std::move(bytes)};
}

/// Whether a host that made this call of the default would be given the case's own configuration.
bool would_be_chosen(const Case& subject, const schema::KernelSchema& standard) try {
  const std::string& function = standard.choice.value().function;
  bind::Settings settings = subject.settings();
  settings.signature = standard.signature_with(function);
  bind::Call call = bind::bind_call(standard, {}, subject.arguments, settings);
  if (call.variant->symbol != function) return false;
  std::vector<std::int64_t> room;
  return bind::refit(call, *subject.signature, room);
} catch (const Error&) {
  return false;
}

}  // namespace

std::map<std::string, tools::Array> globals_of(const tuning::Setup& setup) {
  std::map<std::string, tools::Array> globals;
  for (const tuning::Value& global : setup.globals) {
    globals[global.name] = array_of(global.type, global.bytes);
  }
  return globals;
}

std::string reason_for(const tools::Fault& fault, const std::string& call, bool is_candidate) {
  // What follows is advice for a schema, which the default has shown to be right.
  const std::size_t end = is_candidate ? fault.message.find("; if ") : std::string::npos;
  return text("{}: {}, with {}", to_string(fault.kind), fault.message.substr(0, end), call);
}

void retarget(Case& subject, const schema::KernelSchema& kernel) {
  subject.kernel = &kernel;
  subject.signature = kernel.signature_with(kernel.choice.value().function);
}

TunedCall::TunedCall(tuning::Setup& setup, const manifest::Manifest& standard, int sms)
    : setup_(setup), standard_(standard) {
  retarget(case_, standard.kernels.front());
  case_.sms = sms;
  case_.description = "the call that is tuned";
  case_.contents.resize(case_.signature->parameters.size());
  for (tuning::Value& value : setup.arguments) {
    if (value.kind == Argument::Kind::host) {
      take_buffer(value);
      continue;
    }
    const bool is_scalar = value.kind == Argument::Kind::scalar;
    Argument& argument =
        case_.arguments.emplace_back(is_scalar ? Argument::scalar(value.type, value.bytes.data())
                                               : Argument{.kind = value.kind, .type = value.type});
    argument.name = value.name;
  }
  case_.globals = globals_of(setup);
  seed_globals();
  sizes_ = bind::sizes_of(*case_.bind());
}

void TunedCall::take_buffer(tuning::Value& value) {
  const schema::Parameter& buffer = *case_.signature->find(value.name);
  const Layout& layout = layouts_.emplace_back(Shape(value.shape), Shape(value.strides));
  const std::string& contents = case_.contents[buffer.index] = std::move(value.bytes);
  if (tools::check::is_input(buffer) || buffer.dimensions.empty()) {
    buffers_.push_back(Argument::host(buffer.type, contents.data(), layout, true));
    buffers_.back().name = buffer.name;
  }
  // The extents and the strides that have names don't settle these.
  if (buffer.dimensions.empty() || (buffer.has_descriptor() && !layout.contiguous())) {
    Argument& stand_in =
        case_.arguments.emplace_back(tools::check::stand_in(buffer, layout.count()));
    stand_in.layout = &layout;
    stand_in.contiguous = layout.contiguous();
  }
}

/// Those that the host hasn't set, and for which the hints have a range.
void TunedCall::seed_globals() {
  const schema::CheckHints& hints = *case_.kernel->hints;
  const std::unique_ptr<bind::Call> call = case_.bind();
  Random random(setup_.seed);
  for (const manifest::GlobalSchema& global : standard_.globals) {
    if (!hints.ranges.contains(global.name) || case_.globals.contains(global.full_name)) continue;
    case_.globals[global.full_name] =
        array_of(global.type, bind::make_values(global.name, global.type, global.count, 1, hints,
                                                call->values.data(), random));
  }
}

const Case& TunedCall::case_for(const schema::KernelSchema& kernel) {
  retarget(case_, kernel);
  return case_;
}

std::vector<Argument> TunedCall::arguments() const {
  std::vector<Argument> all = case_.arguments;
  std::erase_if(all, [](const Argument& argument) { return argument.is_buffer(); });
  all.insert(all.end(), buffers_.begin(), buffers_.end());
  return all;
}

bool TunedCall::has_sizes_of(const Case& other) const {
  return sizes_ == bind::sizes_of(*other.bind());
}

/// Empty if no call can be made up.
std::optional<tools::check::Maker> TunedCall::maker_for(
    const manifest::Manifest& configured) const {
  const schema::KernelSchema& kernel = configured.kernels.front();
  const schema::Signature& signature = *kernel.signature_with(setup_.function);
  if (!tools::check::what_is_missing(kernel, signature).empty()) return std::nullopt;
  tools::check::Maker maker(configured, kernel, signature, setup_.seed);
  maker.keep_to([&](const Case& made) { return would_be_chosen(made, standard_.kernels.front()); });
  return maker;
}

std::vector<Case> TunedCall::awkward_cases(const manifest::Manifest& configured) const {
  std::optional<tools::check::Maker> maker = maker_for(configured);
  if (!maker) return {};
  tools::check::Cases cases;
  tools::check::add_seeded_cases(*maker, maker->signature(), cases);
  for (Case& made : cases.list) made.globals.insert(case_.globals.begin(), case_.globals.end());
  return std::move(cases.list);
}

void TunedCall::grow_each_size(const manifest::Manifest& configured,
                               const std::function<bool(Case&)>& visit) const {
  constexpr std::int64_t most = 1 << 23;
  std::optional<tools::check::Maker> maker = maker_for(configured);
  if (!maker) return;
  tools::check::Cases small;
  tools::check::UsualCalls usual =
      tools::check::add_seeded_cases(*maker, maker->signature(), small);
  std::erase_if(usual.sizes, [](const auto& sizes) { return std::ranges::count(sizes, 0) != 0; });
  maker->allow(most);
  // The other sizes are those of the first small call that takes this one.
  const auto case_with = [&](std::size_t choice, std::int64_t size) -> std::optional<Case> {
    for (tools::check::Sizes sizes : usual.sizes) {
      for (const std::int64_t near : {size + 1, size}) {
        sizes[choice] = near;
        if (std::optional<Case> made = maker->attempt(sizes, {0, usual.nulls})) return made;
      }
    }
    return std::nullopt;
  };
  for (std::size_t choice = 0; choice < maker->choices().size(); ++choice) {
    if (maker->choices()[choice].kind != tools::check::Choice::Kind::size) continue;
    for (std::int64_t size = 1 << 12; size < most; size *= 4) {
      std::optional<Case> made = case_with(choice, size);
      if (!made) continue;
      made->globals.insert(case_.globals.begin(), case_.globals.end());
      made->slack = std::sqrt(static_cast<double>(size)) / 32;
      if (!visit(*made)) break;
    }
  }
}

}  // namespace kerndock::tuner
