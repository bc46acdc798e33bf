#pragma once

#include <map>
#include <string>
#include <vector>

#include "xpk/base/json.hpp"
#include "xpk/base/text.hpp"
#include "xpk/gcloud/place.hpp"

/// What GKE says of clusters, as far as xpk needs it.
namespace xpk::gcloud {

/// Of clusters and of node pools.
namespace status {
inline constexpr auto provisioning = "PROVISIONING";
inline constexpr auto running = "RUNNING";
inline constexpr auto running_with_error = "RUNNING_WITH_ERROR";  ///< Of pools only.
inline constexpr auto degraded = "DEGRADED";                      ///< Of clusters only.
inline constexpr auto stopping = "STOPPING";
inline constexpr auto error = "ERROR";
}  // namespace status

struct NodePool {
  std::string name;
  std::string status = status::running;
  std::string status_message{};
  Strings zones{};
  std::string machine_type{};
  int nodes_per_zone = 0;
  bool autoscales = false;
  int most_per_zone = 0;      ///< The autoscaler's limit.
  Strings instance_groups{};  ///< Their names.
  bool has_accelerators = false;
  std::string topology{};  ///< Empty for a single-host pool, or one that a policy places.
  std::string policy{};
  bool spot = false;
  bool flex_start = false;
  std::string reservation{};
  std::string version{};
  bool is_autoprovisioned = false;
  bool has_identity = false;  ///< Whether its pods can use Workload Identity.
  bool is_compact = false;
  Strings extra_subnets{};       ///< Those of its nodes' further interfaces.
  bool lacks_exclusion = false;  ///< Whether nobody has said if GKE may upgrade its nodes.
  /// Values by the flag that sets them, for some of the flags that users add. A list is one entry
  /// for each item.
  std::multimap<std::string, std::string> settings{};
  bool has_nodes = false;  ///< Whether Kubernetes is known to have any of its nodes.

  static NodePool parse(const Json& reply);
  /// The value of one of its nodes' labels, or empty.
  std::string label(std::string_view key) const;
  int nodes() const { return nodes_per_zone * static_cast<int>(zones.size()); }
};

struct ChipRange {
  std::int64_t least = 0;
  std::int64_t most = 0;

  friend bool operator==(const ChipRange&, const ChipRange&) = default;
};

/// The label of a cluster that was made with fallback zones. It has the zone that was asked for
/// first.
inline constexpr auto asked_zone_label = "xpk-asked-zone";

struct Cluster {
  ClusterRef ref;
  std::string status = status::running;
  std::string status_message{};
  std::string master_version{};
  std::string channel{};  ///< Empty if it is in no release channel.
  bool has_dns_endpoint = false;
  int node_count = 0;
  std::vector<NodePool> pools{};

  std::string network = "default";  ///< A name, or "projects/P/global/networks/NAME".
  bool is_private = false;
  bool has_private_endpoint = false;
  bool has_global_access = false;
  bool limits_networks = false;  ///< Whether only `authorized_networks` reach the control plane.
  Strings authorized_networks{};

  bool has_identity = false;
  Strings addons{};  ///< Those that are on, by gcloud's names, such as "GcsFuseCsiDriver".
  bool has_legacy_lustre_port = false;
  bool has_slice_controller = false;

  /// What node auto-provisioning may make, by resource. Empty if it is off.
  std::map<std::string, ChipRange> autoprovisioning{};
  Json autoscaling{};  ///< All its settings, as GKE gives them.
  /// When its last maintenance exclusion ends, as text that sorts by time. Empty if it has none.
  std::string excluded_until{};
  bool optimizes_utilization = false;

  bool has_diagnostics = false;
  std::string toolkit_deployment{};  ///< Empty unless Cluster Toolkit made it.

  std::map<std::string, std::string> labels{};
  Strings zones{};  ///< Those of its default pool.

  static Cluster parse(const std::string& project, const Json& reply);

  /// Empty if it has no such label.
  std::string label(const std::string& key) const;
  /// The zone to which a failover has taken it from the place that the user names. Empty if it is
  /// there.
  std::string moved_from(const Place& named) const;
};

/// Whether a cluster or node pool with this status is still being made or removed.
bool is_in_transition(std::string_view status);

struct Channel {
  std::string default_version{};
  Strings versions{};
};

/// The GKE versions on offer in a location.
struct ServerConfig {
  std::map<std::string, Channel> channels{};  ///< By name, such as "RAPID".
  Strings node_versions{};

  static ServerConfig parse(const Json& reply);
};

}  // namespace xpk::gcloud
