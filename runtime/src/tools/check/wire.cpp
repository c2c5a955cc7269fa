#include "tools/check/wire.hpp"

#include "base/text.hpp"

namespace kerndock::tools::check {
namespace {

/// Each field follows its length and a colon.
std::string pack(const std::vector<std::string>& fields) {
  std::string bytes;
  for (const std::string& field : fields) bytes += std::to_string(field.size()) + ":" + field;
  return bytes;
}

std::vector<std::string> unpack(std::string_view bytes) {
  std::vector<std::string> fields;
  for (std::size_t colon = 0; (colon = bytes.find(':')) != std::string_view::npos;) {
    const auto length =
        static_cast<std::size_t>(parse_integer(bytes.substr(0, colon)).value_or(-1));
    if (length > bytes.size() - colon - 1) break;
    fields.emplace_back(bytes.substr(colon + 1, length));
    bytes.remove_prefix(colon + 1 + length);
  }
  return fields;
}

template <class T>
std::string spell(const std::optional<T>& value) {
  return value ? std::to_string(static_cast<std::int64_t>(*value)) : "";
}

}  // namespace

void send(const Outcome& outcome, const Descriptor& parent) {
  const Fault fault = outcome.fault.value_or(Fault{});
  const std::string fields = pack({spell(outcome.fault ? std::optional(fault.kind) : std::nullopt),
                                   fault.message, fault.buffer, spell(fault.index),
                                   spell(outcome.declined), outcome.reason, pack(outcome.outputs)});
  parent.write(pack({fields}), "the parent process");
}

std::vector<Outcome> receive(std::string_view bytes) {
  std::vector<Outcome> outcomes;
  for (const std::string& record : unpack(bytes)) {
    const std::vector<std::string> fields = unpack(record);
    Outcome& outcome =
        outcomes.emplace_back(Outcome{.reason = fields.at(5), .outputs = unpack(fields.at(6))});
    if (const auto kind = parse_integer(fields[0])) {
      outcome.fault = {static_cast<Fault::Kind>(*kind), fields[1], fields[2],
                       parse_integer(fields[3])};
    }
    if (const auto code = parse_integer(fields[4])) outcome.declined = static_cast<Code>(*code);
  }
  return outcomes;
}

}  // namespace kerndock::tools::check
