#pragma once

#include "local_payload.hpp"
#include "workload_flags.hpp"
#include "workload_image.hpp"
#include "xpk/monitor/status.hpp"
#include "xpk/workload/create.hpp"

namespace xpk::cli {

/// What the user is told of a submitted workload.
struct Receipt {
  Json document;
  std::string text;
};

/// Takes one workload from the flags to the cluster.
class Submitter {
 public:
  /// Adds to the session's problems. `cluster` is the one that `typed` names.
  Submitter(Session& session, const WorkloadOptions& options, const TargetOptions& typed,
            const access::Target& cluster);

  const workload::Spec& spec() const { return spec_; }
  monitor::Subject subject_on(const access::Link& link) const {
    return {.link = link, .space = spec_.queue.space, .name = spec_.name};
  }
  const Json& jobset() const { return submission_.jobset; }

  /// One of these comes first: the state that a dry run assumes, or the real one.
  void assume(const std::string& cluster);
  void observe(const access::Link& link);
  /// Throws Error if a cluster in that state can never run the workload.
  void make_plan(const access::Link& link);
  /// Plans the submission and, except in a dry run, has the cluster judge it. It changes nothing.
  void check(const access::Link& link);
  /// All the steps, for a dry run or a preview.
  plan::Plan outline(const access::Link& link) const;
  /// Nothing if the user does not agree to replace an old workload.
  std::optional<Receipt> submit(const access::Link& link);

 private:
  void fit_to_local_cluster(const access::Target& cluster);
  void save_manifest() const;

  Session& session_;
  const WorkloadOptions& options_;
  workload::Spec spec_;
  workload::State state_{};
  workload::Submission submission_{};
  std::optional<ImageBuilder> image_;
  std::unique_ptr<PayloadBuilder> payload_;
};

}  // namespace xpk::cli
