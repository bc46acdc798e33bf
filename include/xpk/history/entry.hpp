#pragma once

#include <optional>
#include <span>

#include "xpk/access/connector.hpp"
#include "xpk/kube/workloads.hpp"
#include "xpk/workload/provenance.hpp"

/// The workloads that the user has submitted from this machine. docs/experiments.md has the format.
namespace xpk::history {

inline constexpr int format = 1;

/// A namespace of a cluster.
struct Place {
  std::string cluster;
  std::string space;
  kube::Context context{};
  std::optional<gcloud::ClusterRef> gke{};
  std::string zone{};  ///< As the user named it, on GKE.
  std::string team{};  ///< Set if the namespace was named as a team.

  static Place of(const access::Link& link, const std::string& space);
};

/// One workload of a submission.
struct Job {
  std::string name;
  std::string uid;
  std::optional<kube::Member> member{};
  std::string outcome = "unknown";  ///< Else succeeded, failed, deleted or rehearsed.
  std::string message{};
  std::string ended{};
  bool is_settled = false;  ///< Whether no more is to be learnt of it.

  /// Takes what the cluster says of it.
  void learn(const kube::Workload& seen);
  /// For one that has succeeded or failed: what the cluster would say if it still had it.
  std::optional<kube::Workload> as_it_ended() const;
};

/// One submission: a workload, or members of a sweep.
struct Entry {
  std::string name;
  std::string submitted;
  Place place;
  std::string hardware{};  ///< Of each workload, in words.
  workload::Provenance provenance{};
  std::vector<Job> jobs{};

  /// Throws Error, naming `source`, if the text is damaged or of a later format.
  static Entry parse(const std::string& text, const std::string& source);
  std::string text() const;
  bool is_settled() const { return std::ranges::all_of(jobs, &Job::is_settled); }
  /// The workload of that name, or null.
  const Job* find(const std::string& wanted) const;
};

}  // namespace xpk::history
