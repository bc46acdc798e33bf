#pragma once

#include <optional>

#include "xpk/access/connector.hpp"
#include "xpk/kube/views.hpp"

/// What a submitted workload and its cluster are doing, and why.
namespace xpk::monitor {

/// One workload of one cluster.
struct Subject {
  access::Link link;
  std::string space;
  std::string name;
  bool is_job = false;  ///< Whether it is a batch job. Its Job then stands in for the JobSet.
};

/// A workload as JobSet and Kueue see it.
struct Status {
  kube::JobSet jobset;
  Json record{};                ///< Kueue's Workload. Null until Kueue has written it.
  std::string kueue_version{};  ///< Such as "v1beta2". Empty if the cluster has no Kueue.
  std::string preemptor{};      ///< The name of the job that last preempted it, if that is known.

  /// Whether Kueue is about to write the record.
  bool awaits_its_record() const;
  /// The JobSet's word that it has ended counts before Kueue's, which follows it.
  kube::Workload summary() const;
};

/// Nothing if there is no JobSet of that name.
std::optional<Status> read_status(plan::Executor& executor, const Subject& subject);
/// Those reads, for a dry run.
plan::Plan outline_status(const Subject& subject);

kube::Collection jobset_collection(const Subject& subject);
/// Kueue's records of the JobSet with this uid.
kube::Collection record_collection(const Subject& subject, std::string_view kueue_version,
                                   const std::string& uid);

}  // namespace xpk::monitor
