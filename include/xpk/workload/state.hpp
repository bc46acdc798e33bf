#pragma once

#include <map>
#include <optional>

#include "xpk/access/connector.hpp"
#include "xpk/access/records.hpp"
#include "xpk/pod/gpu.hpp"
#include "xpk/queueing/teams.hpp"
#include "xpk/workload/jobsets.hpp"
#include "xpk/workload/spec.hpp"

namespace xpk::workload {

/// What `workload create` needs to know of a cluster.
struct State {
  /// Those that it may go to. Empty if the records have no such hardware.
  std::vector<access::Pool> pools{};
  access::Records records{};  ///< As they are for the first of those.
  std::vector<access::Pool> all_pools{};
  std::string owner = "<OWNER>";
  std::optional<queueing::Team> team{};  ///< That of its queue.
  /// The JobSets that have its name or that of one of its members, and those of its sweep.
  std::vector<Stored> existing{};
  GateState gate{};
  std::string image_digest{};  ///< Of a ready image, if its registry has told.
  image::Commit commit{};

  /// The labels of one node with the workload's accelerator: one with its topology, if there is
  /// one. Read only where they matter. Null if there is no such node.
  Json node_labels{};
  /// Read only if the cluster's hardware could be sliced to fit.
  access::Slicing slicing = access::Slicing::none;
  std::string kueue_version{};
  bool may_be_sub_sliced = false;  ///< Set if the user may not find out.
  bool lacks_policy = false;
  bool lacks_pathways_pool = false;
  pod::GpuSetting gpus{};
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

/// Throws Error if that check fails. `code` is the folder whose commit is wanted.
State observe(plan::Executor& executor, const access::Link& link, const Spec& spec,
              const Path& code = {});

}  // namespace xpk::workload
