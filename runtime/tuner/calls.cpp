#include "calls.hpp"

#include <algorithm>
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
  bind::refit(call, *subject.signature, room);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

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
  for (tuning::Value& global : setup.globals) {
    case_.globals[global.name] = array_of(global.type, std::move(global.bytes));
  }
  seed_globals();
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

std::vector<Case> TunedCall::awkward_cases(const manifest::Manifest& configured) const {
  const schema::KernelSchema& kernel = configured.kernels.front();
  const schema::Signature& signature = *kernel.signature_with(setup_.function);
  if (!tools::check::what_is_missing(kernel, signature).empty()) return {};
  tools::check::Maker maker(configured, kernel, signature, setup_.seed);
  maker.keep_to([&](const Case& made) { return would_be_chosen(made, standard_.kernels.front()); });
  tools::check::Cases cases;
  tools::check::add_seeded_cases(maker, signature, cases);
  for (Case& made : cases.list) made.globals.insert(case_.globals.begin(), case_.globals.end());
  return std::move(cases.list);
}

}  // namespace kerndock::tuner
