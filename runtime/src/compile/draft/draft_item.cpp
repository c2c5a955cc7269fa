#include "compile/draft/draft_item.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "compile/draft/draft_texture.hpp"
#include "schema/type.hpp"

namespace kerndock::compile {
namespace {

/// Whether any member, however deep, is one that `is_it` picks.
template <class Test>
bool holds(const Member& whole, const Test& is_it) {
  return std::any_of(whole.members.begin(), whole.members.end(),
                     [&](const Member& each) { return is_it(each) || holds(each, is_it); });
}

/// What a buffer's data holds that only a host's code could have made, or nothing.
std::string_view handles_behind(const Member& pointer, const ptx::FieldUse& use,
                                const TextureText& source) {
  const auto is_among = [](const auto& names) {
    return [&](const Member& each) {
      return each.type.kind == 'u' && each.type.size == 8 && names.contains(each.name);
    };
  };
  const auto has = [&](const auto& is_it) { return is_it(pointer) || holds(pointer, is_it); };
  if (use.points_at_map || has([](const Member& each) { return each.type.kind == 'm'; })) {
    return "tensor maps";
  }
  if (use.contents.is_texture() || has(is_among(source.textures))) return "textures";
  if (use.contents.is_surface || has(is_among(source.surfaces))) return "surfaces";
  const bool has_pointers =
      pointer.type.kind == 'p' || use.contents.is_address || use.contents.points_at_map ||
      holds(pointer, [](const Member& each) { return each.type.is_pointer(); });
  return has_pointers ? "pointers" : "";
}

void draft_pointer(const Member& member, const ptx::FieldUse& use, DraftItem& item,
                   ItemClues& clues) {
  const bool is_member = item.path != member.name;
  item.passing = schema::Passing::pointer;
  item.is_optional = use.is_tested_for_null;
  if (!member.type.type() && member.type.kind != 'F') {
    item.typed.is_placeholder = true;
    item.comment = "The source doesn't say what it points to: put the real type for u8.";
  }
  if (member.type.kind == 'F') {
    if (is_member) {
      item = {{member.name, type_of<std::uint64_t>}, item.path, 0, schema::Passing::null};
    }
    clues.warnings.push_back(text("{} is a function pointer, which a schema can't express{}",
                                  item.path,
                                  is_member ? ", so it is null" : ", so no buffer will do for it"));
  } else if (const auto held = handles_behind(member, use, clues.text); !held.empty()) {
    clues.warnings.push_back(
        text("the data of {} holds {}, which a schema can't express: the caller must make them, "
             "and nothing checks or orders what they reach",
             item.path, held));
  }
  if (is_member && member.type.alignment > schema::alignment_of(item.typed.type)) {
    item.typed.alignment = member.type.alignment;
  }
}

void draft_tensor_map(const ptx::FieldUse& use, DraftItem& item, ItemClues& clues) {
  if (clues.fields != nullptr && clues.fields->has_local_tensor_map) {
    return clues.warnings.push_back(
        text("{} is a tensor map, which the kernel copies to where the hardware can't read it: "
             "declare the parameter const __grid_constant__, and draft again",
             item.path));
  }
  const std::vector<std::string> names{"d0", "d1", "d2", "d3", "d4"};
  const auto rank = static_cast<std::uint32_t>(use.ranks.empty() ? 2 : *use.ranks.rbegin());
  item.passing = schema::Passing::tensor_map;
  item.typed = {item.typed.name, type_of<std::uint8_t>, true,
                !use.ranks.empty() && !use.is_stored_to};
  item.descriptor = text("tensormap({})", join(std::vector<std::string>(rank, "16"), ", "));
  item.extents.assign(names.begin(), names.begin() + rank);
  clues.warnings.push_back(
      text("{} is a tensor map, and the code doesn't show its {}element type, box or swizzle. "
           "Calls are refused until a manifest gives those, and drops `require`",
           item.path, use.ranks.empty() ? "rank, " : ""));
}

void draft_handle(const Member& member, const ptx::FieldUse& use, DraftItem& item,
                  ItemClues& clues) {
  // The name may be another variable's too.
  const bool is_free = !use.is_address && !use.is_surface;
  if (use.is_texture() || (is_free && clues.text.textures.contains(member.name))) {
    draft_texture(member.name, use, item, clues);
  } else if (use.is_surface || clues.text.surfaces.contains(member.name)) {
    clues.warnings.push_back(
        text("{} is a surface, which a schema can't express: the caller must make it, and nothing "
             "checks or orders what it reaches",
             item.path));
  } else if (use.is_surely_address || use.points_at_map) {
    clues.warnings.push_back(
        text("{} is an integer that the code uses as a pointer: the caller must give an address, "
             "and nothing checks or orders what it reaches",
             item.path));
  }
}

}  // namespace

TypedParameter typed_as(const std::string& name, const Description& type) {
  const Type unnamed =
      type.is_pointer() ? type_of<std::uint8_t> : Type{Element::bytes, 1, type.size};
  Type element = type.type().value_or(unnamed);
  if (element.element == Element::character) element.element = Element::i8;
  // The schema has no vectors of bool.
  if (element.element == Element::boolean && element.lanes > 1) {
    element = {Element::bytes, 1, element.size};
  }
  return {name, element, type.is_pointer(), type.is_const()};
}

DraftItem draft_item(const Member& member, const std::string& path, const ptx::FieldUse& use,
                     ItemClues& clues) {
  const Description& type = member.type;
  DraftItem item{typed_as(member.name, type), path};
  if (type.passed_size() == 8 && (use.is_texture() || use.is_surface)) {
    item.typed = {member.name, type_of<std::uint64_t>};
    draft_handle(member, use, item, clues);
  } else if (type.is_pointer()) {
    draft_pointer(member, use, item, clues);
  } else if (type.kind == 'm') {
    draft_tensor_map(use, item, clues);
  } else if (type.size == 8 && type.lanes == 1 && (type.kind == 'u' || type.kind == 'i')) {
    if (type.is_handle() || use.is_surely_address) draft_handle(member, use, item, clues);
  }
  return item;
}

}  // namespace kerndock::compile
