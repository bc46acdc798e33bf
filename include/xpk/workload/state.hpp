#pragma once

#include <map>
#include <optional>

#include "xpk/access/connector.hpp"
#include "xpk/access/records.hpp"
#include "xpk/workload/gpu.hpp"
#include "xpk/workload/spec.hpp"

namespace xpk::workload {

/// A JobSet that is in the cluster.
struct Stored {
  std::string name;
  std::string uid;
  std::string state{};  ///< In a word, for the user.
  /// Whether a PathwaysJob of the same name owns it, and would make it again. Upstream 0.12 made
  /// those.
  bool has_pathways_job = false;
};

/// The kind and name of the LocalQueue that the workload joins.
Json queue_identity(const Spec& spec);
/// The API path of the JobSets of a namespace.
std::string jobsets_path(const std::string& space);
plan::Step get_jobset(const kube::Context& context, const std::string& space,
                      const std::string& name);
/// The JobSet in the reply, or null if there is none. Throws Error if JobSet is not installed.
Json jobset_of(const plan::Outcome& reply, const std::string& cluster);
Stored summarise(const Json& jobset);

/// What `workload create` needs to know of a cluster.
struct State {
  access::Records records{};
  std::optional<Stored> existing{};

  /// The labels of one node with the workload's accelerator: one with its topology, if there is
  /// one. Read only where they matter. Null if there is no such node.
  Json node_labels{};
  /// Read only if the cluster's hardware could be sliced to fit.
  access::Slicing slicing = access::Slicing::none;
  std::string kueue_version{};
  bool lacks_policy = false;
  bool lacks_pathways_pool = false;
  GpuSetting gpus{};
  storage::Stock stock{};

  bool lacks_kueue = false;
  /// The workload's LocalQueue, or else those that the namespace has, if the user may read them.
  std::optional<Strings> queues{};
  /// The keys of each Secret that the workload names and the user may read. A missing one has none.
  std::map<std::string, Strings> secret_keys{};

  /// What a dry run assumes: the cluster has the hardware, and no workload of that name.
  static State assumed(const Spec& spec, const std::string& cluster);
};

/// The check that a given image exists, if one is called for.
std::optional<plan::Step> look_up_image(const Spec& spec, const access::Link& link);

/// Throws Error if that check fails.
State observe(plan::Executor& executor, const access::Link& link, const Spec& spec);

}  // namespace xpk::workload
