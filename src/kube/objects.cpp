#include "xpk/kube/objects.hpp"

#include <mbedtls/md.h>

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "xpk/base/quantity.hpp"

namespace xpk::kube {
namespace {

const Json no_object;

}  // namespace

Json object(const std::string& api_version, const std::string& kind, const std::string& name,
            const std::string& space) {
  Json result = {{"apiVersion", api_version}, {"kind", kind}, {"metadata", {{"name", name}}}};
  if (!space.empty()) result["metadata"]["namespace"] = space;
  return result;
}

std::string name_of(const Json& object) { return text_at(object, "/metadata/name"); }

std::string space_of(const Json& object) { return text_at(object, "/metadata/namespace"); }

std::string uid_of(const Json& object) { return text_at(object, "/metadata/uid"); }

std::string creation_time_of(const Json& object) {
  return text_at(object, "/metadata/creationTimestamp");
}

std::string label_of(const Json& object, std::string_view key) {
  return entry_at(object, "/metadata/labels", key);
}

std::string annotation_of(const Json& object, std::string_view key) {
  return entry_at(object, "/metadata/annotations", key);
}

std::string kind_of(const Json& object) { return text_at(object, "/kind"); }

bool is_suspended(const Json& object) { return flag_at(object, "/spec/suspend"); }

bool is_being_deleted(const Json& object) {
  return !at(object, "/metadata/deletionTimestamp").is_null();
}

std::string sha1_of(std::string_view text) {
  std::array<std::uint8_t, 20> digest{};
  ::mbedtls_md(::mbedtls_md_info_from_type(MBEDTLS_MD_SHA1),
               reinterpret_cast<const std::uint8_t*>(text.data()), text.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

Json toleration(std::string_view key, std::string_view value) {
  return {{"key", key}, {"operator", "Equal"}, {"value", value}, {"effect", "NoSchedule"}};
}

std::string quantity_text(const Json& value) {
  if (value.is_null()) return "0";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

const Json& find_object(std::span<const Json> objects, const Json& wanted) {
  for (const Json& candidate : objects) {
    const auto agree = [&](const char* path) { return at(candidate, path) == at(wanted, path); };
    if (agree("/kind") && agree("/metadata/name") && agree("/metadata/namespace")) return candidate;
  }
  return no_object;
}

bool is_satisfied_by(const Json& wanted, const Json& live) {
  if (wanted.is_array()) {
    return live.is_array() && std::ranges::equal(wanted, live, is_satisfied_by);
  }
  if (!wanted.is_object()) return wanted == live;
  if (!live.is_object()) return false;
  // An apply replaces a list whole, so it takes such a limit away.
  if (wanted.contains("nominalQuota") && live.contains("borrowingLimit") &&
      !wanted.contains("borrowingLimit"))
    return false;
  return std::ranges::all_of(wanted.get_ref<const Json::object_t&>(), [&](const auto& field) {
    const auto& [key, value] = field;
    const Json& other = live.contains(key) ? live[key] : no_object;
    // Kueue rewrites a quota of 2000 as "2k".
    return key == "nominalQuota" ||
                   ((key == "borrowingLimit" || key == "lendingLimit") && !other.is_null())
               ? parse_quantity(quantity_text(value)) == parse_quantity(quantity_text(other))
               : is_satisfied_by(value, other);
  });
}

const Json& find_condition(const Json& object, std::string_view type) {
  for (const Json& condition : at(object, "/status/conditions")) {
    if (text_at(condition, "/type") == type) return condition;
  }
  return no_object;
}

bool condition_holds(const Json& object, std::string_view type) {
  return text_at(find_condition(object, type), "/status") == "True";
}

}  // namespace xpk::kube
