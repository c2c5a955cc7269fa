#include "tools/check/wire.hpp"

#include <bit>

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

std::string spell_bits(double value) { return std::to_string(std::bit_cast<std::int64_t>(value)); }
double read_bits(std::string_view field) {
  return std::bit_cast<double>(parse_integer(field).value_or(0));
}

std::string pack_fault(const std::optional<Fault>& fault) {
  if (!fault) return "";
  std::vector fields{spell(std::optional(fault->kind)), fault->message, fault->buffer,
                     spell(fault->index)};
  if (fault->values) {
    fields.insert(fields.end(),
                  {spell_bits(fault->values->got), spell_bits(fault->values->expected)});
  }
  return pack(fields);
}

std::optional<Fault> unpack_fault(std::string_view bytes) {
  const std::vector<std::string> fields = unpack(bytes);
  if (fields.empty()) return std::nullopt;
  Fault fault{static_cast<Fault::Kind>(parse_integer(fields[0]).value_or(0)), fields.at(1),
              fields.at(2), parse_integer(fields.at(3))};
  if (fields.size() > 4) fault.values = {read_bits(fields[4]), read_bits(fields.at(5))};
  return fault;
}

}  // namespace

void send(const Outcome& outcome, const Descriptor& parent) {
  std::vector<std::string> comparisons;
  for (const auto& [gradient, fault, obstacle, is_coarse] : outcome.comparisons) {
    comparisons.push_back(pack({gradient, pack_fault(fault), obstacle, is_coarse ? "1" : ""}));
  }
  const std::string fields = pack({pack_fault(outcome.fault), spell(outcome.declined),
                                   outcome.reason, pack(outcome.outputs), pack(comparisons)});
  parent.write(pack({fields}), "the parent process");
}

std::vector<Outcome> receive(std::string_view bytes) {
  std::vector<Outcome> outcomes;
  for (const std::string& record : unpack(bytes)) {
    const std::vector<std::string> fields = unpack(record);
    Outcome& outcome = outcomes.emplace_back(Outcome{.fault = unpack_fault(fields.at(0)),
                                                     .reason = fields.at(2),
                                                     .outputs = unpack(fields.at(3))});
    if (const auto code = parse_integer(fields[1])) outcome.declined = static_cast<Code>(*code);
    for (const std::string& comparison : unpack(fields.at(4))) {
      const std::vector<std::string> parts = unpack(comparison);
      outcome.comparisons.push_back(
          {parts.at(0), unpack_fault(parts.at(1)), parts.at(2), !parts.at(3).empty()});
    }
  }
  return outcomes;
}

}  // namespace kerndock::tools::check
