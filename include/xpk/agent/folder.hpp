#pragma once

#include <set>
#include <string>

#include "xpk/base/files.hpp"

namespace xpk::agent {

/// Where the node agent has its files in the folder of a local cluster. docs/local.md lists them.
struct Folder {
  Path root;

  Path token_file() const { return root / "token"; }
  Path certificate() const { return root / "pki/apiserver.crt"; }

  /// The packed script directories of the workloads.
  Path apps() const { return root / "apps"; }
  /// Buckets, claims and the nodes' own disks.
  Path volumes() const { return root / "volumes"; }
  /// What a pod has while it runs.
  Path pods() const { return root / "pods"; }
  Path pod(const std::string& space, const std::string& name) const {
    return pods() / space / name;
  }
  Path container(const std::string& space, const std::string& pod_name,
                 const std::string& name) const {
    return pod(space, pod_name) / "containers" / name;
  }
  /// Locked by the agent and by every supervisor, for as long as any of them lives.
  Path processes_lock() const { return root / "pods.lock"; }

  /// What stays of the pods of a namespace: a folder for each.
  Path logs(const std::string& space) const { return root / "logs" / space; }
  Path kept_pod(const std::string& space, const std::string& name) const {
    return logs(space) / name / "pod.json";
  }
  Path log(const std::string& space, const std::string& pod_name,
           const std::string& container_name) const {
    return logs(space) / pod_name / (container_name + ".log");
  }
};

/// Every process of a pod has this variable, with the folder of its cluster.
inline constexpr auto cluster_variable = "XPK_LOCAL_CLUSTER";

/// Once the agent has stopped: returns when no process of a pod is left, and removes their files.
void clear_pods(const Folder& folder);

/// Keeps the newest of the packed script directories that are not `in_use`, for reruns, up to
/// `most_bytes`. One of the last hour always stays, since its workload may be on its way.
void prune_archives(const Folder& folder, const std::set<std::string>& in_use,
                    std::uintmax_t most_bytes = std::uintmax_t{1} << 30U);

}  // namespace xpk::agent
