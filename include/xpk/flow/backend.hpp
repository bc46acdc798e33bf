#pragma once

#include "xpk/cluster/spec.hpp"
#include "xpk/flow/run.hpp"
#include "xpk/queueing/teams.hpp"
#include "xpk/supply/prices.hpp"
#include "xpk/workload/spec.hpp"

namespace xpk::flow {

/// What came of bringing a cluster to a spec.
struct Provisioned {
  cluster::Spec spec;  ///< With all that its flags left to the cluster filled in.
  access::Link link;
  std::int64_t vms = spec.vms();  ///< Those that exist.
  bool has_changed = true;
  bool is_declined = false;  ///< Whether the user said no.
  /// Why some pools failed, with its kind. The cluster can be used with the others.
  std::optional<plan::StepError> failure{};
  bool lacks_only_new_pools = false;
  std::string zone{};                        ///< That of the slices, in a cloud.
  std::optional<supply::CostChange> cost{};  ///< Nothing unless xpk buys them.
  std::vector<cluster::Attempt> attempts{};  ///< Those of a failover.
};

/// What a submission's pods are to run, for a cluster whose nodes pull no images.
struct PayloadRequest {
  std::string image;
  bool is_image_chosen = false;  ///< Whether the user named it.
  bool uses_image = false;
  std::optional<image::Build> scripts{};  ///< Its folder is copied to /app.
  bool has_scripts_in_image = false;
  std::int64_t containers = 1;  ///< Those that run at once.
  /// The `files` of an earlier workload, to be used in place of the scripts if they are still
  /// there.
  std::string earlier_files{};
  bool is_a_gate = false;  ///< Then it is for a workload::Gate, and all the rest is empty.
};

/// Delivers the image and the scripts to such nodes. This one does nothing, since most nodes pull.
class Payload {
 public:
  virtual ~Payload() = default;
  /// Makes a JobSet, a Job or a pod run on it. Before `prepare`, that is with placeholders.
  virtual void attach_to(Json& /*object*/) const {}
  /// Fetches and copies the files. Returns whether there were any.
  virtual bool prepare() { return false; }
  /// After `prepare`: corrects what the record of a workload says that it runs.
  virtual void record_in(workload::Provenance& /*provenance*/) const {}
  /// Call it once they are submitted. Otherwise the files are deleted with this object.
  virtual void keep_files() {}
};

/// Where a command runs: on GKE, on a local or a kind cluster, or in any context. It is chosen
/// once, from the flags. The layer `backend` has a folder for each.
class Backend {
 public:
  using FirstReads = access::Connector::FirstReads;

  explicit Backend(access::Target target) : target_(std::move(target)) {}
  virtual ~Backend() = default;

  const access::Target& target() const { return target_; }
  const access::Abilities& abilities() const { return target_.abilities; }
  /// Sets where the command's jobs are. `team` is empty unless that was named as one.
  void aim_at(std::string space, std::string team) {
    target_.space = std::move(space);
    target_.team = std::move(team);
  }
  /// Goes to the zone to which a failover has taken the cluster, if that is not empty.
  void follow(Run& run, const std::string& zone) {
    if (zone.empty() || !target_.place) return;
    run.note("A failover has taken cluster " + target_.cluster + " to " + zone +
             ". To save looking for it: xpk config set zone " + zone);
    target_.place = gcloud::Place::at(target_.place->project, zone);
  }

  /// Throws Error if a team is named that the cluster does not have, or that the user is not in.
  void require_team(Run& run, const access::Link& link) const {
    if (!target_.team.empty()) queueing::require_team(run.executor(), link, target_.team);
  }

  /// The link and the context that a dry run assumes.
  access::Link assumed_link() const { return access::Link::assumed(target_); }
  kube::Context context() const { return assumed_link().context; }

  /// These two take part in checking a submission. They add what this kind of cluster cannot do to
  /// `problems`, and take out what it has no use for.
  virtual void check_and_adapt(Problems& /*problems*/, workload::Spec& /*spec*/) const {}
  virtual void check_and_adapt(Problems& problems, PayloadRequest& request) const {
    if (request.uses_image)
      problems.note("--use-image has an effect only on a local cluster that is made with --run.");
  }
  /// Call it once, after the checks and before connecting. `cloud_flags` are those given that only
  /// a cloud has a use for.
  virtual void open(Run& run, const Strings& cloud_flags) = 0;

  /// Reaches the cluster, with `read` as its first reads. The rest is as for `Run::observe`.
  template <typename State, typename Read>
  std::pair<access::Link, State> observe(Run& run, State state, Read read,
                                         const plan::Plan& reads = {}) {
    const FirstReads take = [&](const access::Link& trial) {
      require_team(run, trial);
      state = read(trial);
    };
    return {
        run.observe(assumed_link(), [&] { return connect(run, take); }, reads), std::move(state)};
  }
  /// The same, only for a flow that changes nothing: a dry run or a preview ends here.
  template <typename Read>
  auto read(Run& run, const plan::Plan& reads, Read read) {
    run.stop_unless_real(reads);
    return observe(run, std::invoke_result_t<Read, const access::Link&>{}, read);
  }

  virtual access::Link connect(Run& run, const FirstReads& first_reads) {
    access::Link link = run.connector().connect(target_, first_reads);
    follow(run, link.moved_to);
    return link;
  }
  virtual std::unique_ptr<Payload> make_payload(Run& /*run*/, const PayloadRequest& /*request*/) {
    return std::make_unique<Payload>();
  }
  virtual Provisioned provision(Run& run, const cluster::Spec& spec) = 0;
  /// Reads what the cluster holds now, and plans its end. Throws Error if it does not exist.
  virtual plan::Plan plan_removal(Run& run) = 0;
  /// Clears away what this machine still has of a cluster that has been removed.
  virtual void forget(Run& /*run*/) {}
  virtual std::vector<gcloud::Cluster> list(Run& run) = 0;

 protected:
  access::Target target_;  // NOLINT(readability-identifier-naming)
};

}  // namespace xpk::flow
