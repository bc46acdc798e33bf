#pragma once

#include "xpk/backend/local/launch.hpp"
#include "xpk/flow/backend.hpp"

namespace xpk::backend::local {

using flow::Run;

/// What `cluster create --local` is asked for, besides the spec.
struct StartOptions {
  bool runs = false;
  std::vector<Json> crds{};
  std::optional<int> port{};
  std::optional<std::string> controllers{};  ///< As typed.
  Path managers_folder{};                    ///< What that comes to. Empty for the built-in driver.
};

/// A real control plane on this machine, with virtual nodes.
class Local : public flow::Backend {
 public:
  /// The target's context is the site's own, or else one of the user's kubeconfig that leads there.
  /// Throws Error on a system other than Linux.
  Local(access::Target target, Site site, StartOptions options = {});

  void check_and_adapt(Problems& problems, workload::Spec& spec) const override;
  void check_and_adapt(Problems& problems, flow::PayloadRequest& request) const override;
  void open(Run& run, const Strings& cloud_flags) override;
  /// Throws Error unless the cluster runs. Like a GKE cluster's, its context becomes the current
  /// one.
  access::Link connect(Run& run, const FirstReads& first_reads) override;
  std::unique_ptr<flow::Payload> make_payload(Run& run,
                                              const flow::PayloadRequest& request) override;
  flow::Provisioned provision(Run& run, const cluster::Spec& spec) override;
  plan::Plan plan_removal(Run& run) override;
  void forget(Run& run) override;
  /// Each with the status RUNNING or STOPPED.
  std::vector<gcloud::Cluster> list(Run& run) override;

 protected:
  const Site& site() const { return site_; }

 private:
  Site site_;
  StartOptions options_;
  Descriptor lock_;  ///< Held from the first plan of a removal on.
};

/// One that runs its pods and lasts as long as this object. It leaves the user's kubeconfig alone.
/// If xpk is killed, its programs die with it, and the next such cluster removes its folder.
class Temporary final : public Local {
 public:
  Temporary(Run& run, const std::string& name);
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary() override;

  flow::Provisioned provision(Run& run, const cluster::Spec& spec) override;
  plan::Plan plan_removal(Run& run) override;
  void forget(Run& run) override;

 private:
  explicit Temporary(const Site& site);

  Descriptor in_use_;
};

/// Writes the context to the user's kubeconfig unless it is there as it should be.
void publish_context(Run& run, const Site& site);

/// Starts a new cluster whose pods run, without a word and without a context.
void start_quietly(Run& run, const Site& site, const cluster::Spec& spec);
/// The start of a cluster that does not run. `is_new` if what it holds can be assumed.
plan::Plan outline_start(const Site& site, const cluster::Spec& spec, const StartOptions& options,
                         const Launch& launch, bool is_new);

}  // namespace xpk::backend::local
