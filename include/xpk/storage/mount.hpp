#pragma once

#include <optional>
#include <span>

#include "xpk/base/error.hpp"
#include "xpk/base/json.hpp"
#include "xpk/base/text.hpp"

namespace xpk::storage {

/// With this, a pod on the host's network reaches a bucket as its own account, and not its node's.
inline constexpr auto own_account_attribute = "hostNetworkPodKSA";

/// A claim or a bucket, at a path in a container.
struct Mount {
  std::string origin;  ///< For messages: "storage data", or "--mount gs://b:/b".
  std::string path{};
  bool readonly = false;
  std::string type{};    ///< The name of a `Type`. Empty if it is unknown, or none of ours.
  std::string claim{};   ///< Empty for a bucket that the pod names itself.
  std::string volume{};  ///< The claim's PersistentVolume, if that is known.
  std::string bucket{};  ///< Also of a claim, if it is known to lead to one.
  std::string folder{};  ///< The part of the bucket to show. Empty for all of it.
  bool uses_nodes_account = false;  ///< For its bucket, if the pod is on the host's network.
};

/// The path without doubled or trailing slashes, so that one place has one spelling.
std::string normal_path(std::string_view path);
/// `normal_path`, after checking that something can be mounted there.
std::string check_mount_point(Problems& problems, std::string_view source, std::string_view path);
/// Reads "gs://BUCKET[/FOLDER]:/PATH[:ro]" or "pvc://CLAIM:/PATH[:ro]". Nothing after a problem.
std::optional<Mount> check_mount(Problems& problems, std::string_view text);
/// No two may be on one path.
void check_distinct_paths(Problems& problems, std::span<const Mount> mounts);

/// Gives a pod template (`metadata` and `spec`) the volumes, the drivers' annotations and the
/// service account, and gives the mounts to those of its containers and init containers that are
/// named. With no mounts or no names it changes nothing. Throws Error if a container already uses a
/// path.
void add_mounts(Json& pod_template, std::span<const Mount> mounts, const Strings& containers);

}  // namespace xpk::storage
