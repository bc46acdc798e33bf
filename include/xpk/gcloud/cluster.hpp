#pragma once

#include <map>
#include <string>
#include <vector>

#include "xpk/base/json.hpp"
#include "xpk/base/text.hpp"
#include "xpk/gcloud/place.hpp"

/// What GKE says of clusters, as far as xpk needs it.
namespace xpk::gcloud {

struct NodePool {
  std::string name;
  std::string status = "RUNNING";
  std::string status_message{};
  Strings zones{};
  std::string machine_type{};
  int nodes_per_zone = 0;
  bool autoscales = false;
  std::string topology{};  ///< Empty for a single-host pool, or one that a policy places.
  std::string policy{};
  bool spot = false;
  bool flex_start = false;
  std::string reservation{};

  static NodePool parse(const Json& reply);
  int nodes() const { return nodes_per_zone * static_cast<int>(zones.size()); }
};

struct Cluster {
  ClusterRef ref;
  std::string status = "RUNNING";
  std::string status_message{};
  std::string master_version{};
  std::string channel{};  ///< Empty if it is in no release channel.
  bool has_dns_endpoint = false;
  int node_count = 0;
  std::vector<NodePool> pools{};

  static Cluster parse(const std::string& project, const Json& reply);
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
