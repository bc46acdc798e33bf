#pragma once

#include "xpk/kube/kubectl.hpp"
#include "xpk/kube/workloads.hpp"

/// Looking up the JobSets that a cluster has.
namespace xpk::workload {

/// A JobSet that is in the cluster.
struct Stored {
  std::string name;
  std::string uid;
  std::string record{};        ///< The name of its Workload in Kueue, if it can have one.
  std::string state{};         ///< In a word, for the user.
  std::string owner{};         ///< Set only if that is someone else.
  std::string pathways_job{};  ///< Its uid. See access/old_upstream.hpp.
  kube::Workload summary{};
  bool is_gone = false;  ///< Whether only the user's history still has it.

  /// "running, submitted by OWNER".
  std::string condition() const {
    return owner.empty() ? state : state + ", submitted by " + owner;
  }
};

/// The API path of the JobSets of a namespace.
std::string jobsets_path(const std::string& space);
plan::Step get_jobset(const kube::Context& context, const std::string& space,
                      const std::string& name);
/// The JobSets of a sweep. One page holds them all.
kube::Collection member_collection(const std::string& space, const std::string& sweep);

Error no_jobset_api(const std::string& cluster);

/// The JobSet in the reply, or null if there is none. Throws Error if JobSet is not installed.
Json jobset_of(const plan::Outcome& reply, const std::string& cluster);
/// `me` is the owner of what the user submits.
Stored summarise(const Json& jobset, const std::string& me);

}  // namespace xpk::workload
