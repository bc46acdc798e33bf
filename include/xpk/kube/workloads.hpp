#pragma once

#include <cstdint>
#include <optional>

#include "xpk/kube/listing.hpp"
#include "xpk/kube/marks.hpp"
#include "xpk/kube/objects.hpp"  // Without its `name_of`, an object would convert to a state.

/// Kueue's Workload objects, in either API version.
namespace xpk::kube {

enum class WorkloadState : std::uint8_t {
  queued,
  running,
  succeeded,
  failed,
  evicted,
  suspended,
  rehearsed
};

std::string_view name_of(WorkloadState state);
inline bool has_ended(WorkloadState state) {
  return state == WorkloadState::succeeded || state == WorkloadState::failed;
}

/// What the pods of a job ask for.
struct Hardware {
  std::string resource{};
  std::int64_t chips = 0;  ///< Of all pods. vCPUs, if they ask for no accelerator.
  std::string accelerator{};
  std::string topology{};

  /// Adds that many pods of a template.
  void add(const Json& pod_template, std::int64_t count);
};

struct Workload {
  std::string name;  ///< Of the job that owns it, or its own if it has no owner.
  std::string owner_kind{};
  std::string owner_uid{};
  std::string object_name{};  ///< Its own name.
  std::string api_version{};
  std::string space{};
  std::string created{};
  std::string priority{};
  std::int64_t rank = 0;    ///< The value of that priority.
  std::string submitter{};  ///< Empty unless xpk submitted it.
  std::string team{};
  Hardware hardware{};
  std::optional<Member> member{};
  std::optional<Hold> hold{};  ///< Set while its gate keeps it from its queue.
  bool is_active = true;       ///< If not, it is suspended, or has failed and can be resumed.
  bool is_being_deleted = false;

  WorkloadState state = WorkloadState::queued;
  std::string message{};  ///< From the condition that decides the state.
  std::string since{};
  std::string preemptor_uid{};  ///< Of the job that last preempted it.

  std::int64_t vms_needed = 0;
  std::optional<std::int64_t> vms_running{};
  std::optional<std::int64_t> vms_done{};

  /// The state follows from the types and truth values of the conditions, never from their order
  /// or their times.
  static Workload parse(const Json& object);
  /// Whether it has that name, or its sweep does.
  bool goes_by(const std::string& wanted) const {
    return name == wanted || (member && member->sweep == wanted);
  }
};

/// Kueue tells of a preemptor by its uids. This puts its `name` there, which may be unknown.
std::string with_preemptor(const std::string& message, const std::string& name);

/// The name that Kueue gives the Workload of a JobSet or a Job. By its label it can be found only
/// by reading them all.
std::string workload_name_for(std::string_view kind, const std::string& name,
                              const std::string& uid);
/// Deletes the Workloads of owners that are gone, which would else hold their quota until the
/// garbage collector comes. Where that cannot be done, it is no failure.
plan::Run remove_workloads(const Context& context, const std::string& space, const Strings& names);

/// Whether it is a plain Job and not a JobSet. The items of a list of Jobs do not name their kind.
bool is_job(const Json& object);
std::string jobs_path(const std::string& space);
/// The Jobs of `xpk batch` and `xpk run`.
Collection batch_job_collection(const std::string& space);

/// The versions of Kueue's API that xpk knows, the preferred one first.
inline constexpr auto kueue_versions = std::to_array<std::string_view>({"v1beta2", "v1beta1"});

/// An empty `space` means all namespaces.
Collection workload_collection(std::string_view version, const std::string& space);

/// The first read of `list_workloads`, which is what a dry run shows of it.
plan::Step first_page_of_workloads(const Context& context, const std::string& space);

/// Oldest first, without those being deleted, and with the names of their preemptors.
std::vector<Workload> in_listing_order(std::vector<Workload> workloads);

/// In that order. Nothing if the cluster has no Kueue.
std::optional<std::vector<Workload>> list_workloads(plan::Executor& executor,
                                                    const Context& context,
                                                    const std::string& space);

}  // namespace xpk::kube
