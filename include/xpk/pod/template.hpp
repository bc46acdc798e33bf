#pragma once

#include "xpk/access/capacity.hpp"
#include "xpk/access/pools.hpp"
#include "xpk/pod/gpu.hpp"
#include "xpk/storage/mount.hpp"

/// From a demand for hardware to a pod template, for workloads, batch jobs, shells and Ray.
namespace xpk::pod {

/// Where a pod may go.
struct Placement {
  std::map<std::string, std::string> node_selector{};
  std::vector<Json> node_requirements{};  ///< The expressions of a required node affinity.
  std::vector<Json> tolerations{};
  std::map<std::string, std::string> pod_annotations{};
  /// Set for a pod that is to have the networks, libraries and sidecar of this GPU family.
  std::optional<hardware::Device> gpus{};
  GpuSetting gpu_setting{};

  /// Keeps it to the nodes of that hardware, and of a TPU's topology.
  void select(const hardware::Device& device);
  /// Lets Kueue send it to any of those pools, and to no other.
  void keep_to(std::span<const access::Pool> pools);

  /// Lets it onto nodes that are tainted for having the resource.
  void tolerate(const std::string& resource);
  /// `operation` is In or NotIn.
  void require_pool(const char* operation, const std::string& pool);
  /// Lets it onto the nodes of that capacity, where those have a taint of their own.
  void accept(const access::Capacity& capacity, hardware::Kind kind);
  /// Tells node auto-provisioning where to get its nodes. There is at most one reservation.
  void provision_from(const access::Capacity& capacity, hardware::Kind kind);
};

/// `spec` has the containers, their volumes and all else that is particular to one kind of job. The
/// containers that are named in `mounting` get the mounts. Throws Error if one needs such a path.
Json make_template(Json spec, const Placement& placement,
                   std::span<const storage::Mount> mounts = {}, const Strings& mounting = {});

}  // namespace xpk::pod
