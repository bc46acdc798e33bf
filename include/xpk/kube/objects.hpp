#pragma once

#include <span>
#include <string>

#include "xpk/base/json.hpp"

namespace xpk::kube {

/// An object with nothing but its identity. `space` is empty for a cluster-wide kind.
Json object(const std::string& api_version, const std::string& kind, const std::string& name,
            const std::string& space = "");

std::string name_of(const Json& object);
std::string space_of(const Json& object);
std::string uid_of(const Json& object);
std::string creation_time_of(const Json& object);
/// These are empty if it has no such thing.
std::string label_of(const Json& object, std::string_view key);
std::string annotation_of(const Json& object, std::string_view key);
std::string kind_of(const Json& object);
bool is_being_deleted(const Json& object);
/// Of a JobSet or a Job.
bool is_suspended(const Json& object);

/// The SHA-1 in hexadecimal, from which JobSet and Kueue make names.
std::string sha1_of(std::string_view text);

/// What lets a pod onto nodes with the taint KEY=VALUE:NoSchedule.
Json toleration(std::string_view key, std::string_view value);

/// A quantity, which may be stored as a number or as a string. "0" if it is null.
std::string quantity_text(const Json& value);

/// The one of `objects` with the kind, namespace and name of `wanted`, or null.
const Json& find_object(std::span<const Json> objects, const Json& wanted);

/// Whether applying `wanted` would leave `live` as it is: `live` has all its fields, with the same
/// values, and none of those that are null in `wanted`.
bool is_satisfied_by(const Json& wanted, const Json& live);

/// Whether the status condition of that type is True.
bool condition_holds(const Json& object, std::string_view type);
/// The status condition of that type, or null.
const Json& find_condition(const Json& object, std::string_view type);

}  // namespace xpk::kube
