#pragma once

#include "xpk/agent/api/client.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::agent::resource {

inline constexpr Resource accounts = {"v1", "serviceaccounts"};
inline constexpr Resource claims = {"v1", "persistentvolumeclaims"};
inline constexpr Resource config_maps = {"v1", "configmaps"};
inline constexpr Resource events = {"v1", "events"};
inline constexpr Resource nodes = {"v1", "nodes"};
inline constexpr Resource pods = {"v1", "pods"};
inline constexpr Resource secrets = {"v1", "secrets"};
inline constexpr Resource services = {"v1", "services"};
inline constexpr Resource volumes = {"v1", "persistentvolumes"};
inline constexpr Resource jobs = {"batch/v1", "jobs"};
inline constexpr Resource flavors = {"kueue.x-k8s.io/v1beta2", "resourceflavors"};
inline constexpr Resource priority_classes = {"scheduling.k8s.io/v1", "priorityclasses"};
inline constexpr Resource jobsets = {kube::jobset_api, "jobsets"};
inline constexpr Resource workloads = {"kueue.x-k8s.io/v1beta2", "workloads"};
inline constexpr Resource local_queues = {workloads.api_version, "localqueues"};
inline constexpr Resource cluster_queues = {workloads.api_version, "clusterqueues"};

}  // namespace xpk::agent::resource
