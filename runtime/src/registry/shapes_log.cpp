#include "registry/shapes_log.hpp"

#include <mutex>

#include "base/fail.hpp"
#include "bind/sizes.hpp"

namespace kerndock::registry {
namespace {

/// With commas between its lanes, or its bytes.
std::string spell_scalar(const schema::Parameter& scalar, const bind::Call& call) {
  if (scalar.slot != schema::slot::none && scalar.type.element != Element::u64) {
    return std::to_string(call.values[scalar.slot]);
  }
  const Element element = scalar.type.element == Element::bytes ? Element::u8 : scalar.type.element;
  const auto* bytes = reinterpret_cast<const char*>(&call.values[scalar.word]);
  std::vector<std::string> lanes;
  for (std::size_t at = 0; at < scalar.type.size; at += schema::scalar_type(element).size) {
    lanes.push_back(schema::spell_number(schema::load_number(element, bytes + at), element));
  }
  return join(lanes, ",");
}

config::NotedCall describe_call(const bind::Call& call) {
  const schema::Signature& signature = *call.signature;
  config::NotedCall noted{call.kernel->full_name, {}, {}};
  for (const auto& [name, type] : signature.scope.types()) {
    noted.sizes.push_back(text("{}={}", name, to_string(type)));
  }
  for (schema::Slot slot = schema::slot::first_name; slot < signature.scope.size(); ++slot) {
    if (signature.owner_of(slot) != nullptr || !bind::is_size(slot, call)) continue;
    noted.sizes.push_back(text("{}={}", signature.scope.name(slot), call.values[slot]));
  }
  for (const schema::Parameter& parameter : signature.parameters) {
    const bind::Bound& bound = call.bound[parameter.index];
    const bool has_slot = parameter.slot != schema::slot::none;
    if (parameter.role == Role::scalar) {
      if (has_slot && call.origins[parameter.slot] == bind::origin::unknown) continue;
      (has_slot && bind::is_size(parameter.slot, call) ? noted.sizes : noted.scalars)
          .push_back(text("{}={}", parameter.name, spell_scalar(parameter, call)));
    } else if (parameter.optional && bound.kind == Argument::Kind::null) {
      noted.sizes.push_back(parameter.name + "=null");
    } else if (parameter.is_passed() && parameter.dimensions.empty()) {
      noted.sizes.push_back(text("{}=zeros:{}", parameter.name, bound.bytes / parameter.type.size));
    }
  }
  return noted;
}

}  // namespace

void ShapesLog::add(const config::NotedCall& call) {
  if (!noted_) {
    noted_.emplace();
    if (is_file(file_)) {
      for (const config::NotedCall& old : config::read_shapes_file(file_)) {
        (*noted_)[old.kernel].insert(old.key());
      }
    }
  }
  std::set<std::string>& keys = (*noted_)[call.kernel];
  if (keys.size() >= max_shapes_of_kernel || !keys.insert(call.key()).second) return;
  const std::string toml = config::spell_call(call);
  if (file_status(file_).value_or(FileStatus{}).bytes + toml.size() > config::max_shapes_bytes) {
    fail(Code::io, "{} has reached the limit of {} bytes", file_.native(),
         config::max_shapes_bytes);
  }
  append_to_file(file_, toml);
}

void ShapesLog::note(const bind::Call& call) {
  const config::NotedCall noted = describe_call(call);
  std::unique_lock lock(mutex_);
  try {
    if (!has_failed_) add(noted);
  } catch (const Error& error) {
    has_failed_ = true;
    lock.unlock();
    log_.warn("log.shapes notes no more calls: {}", error.what());
  }
}

}  // namespace kerndock::registry
