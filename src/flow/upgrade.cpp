#include "xpk/flow/upgrade.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "xpk/cluster/gke/versions.hpp"
#include "xpk/cluster/upgrade.hpp"
#include "xpk/flow/clusters.hpp"
#include "xpk/gcloud/call.hpp"
#include "xpk/gcloud/container.hpp"

namespace xpk::flow {
namespace {

class Upgrade {
 public:
  Upgrade(Run& run, Backend& backend, const UpgradeRequest& request)
      : run_(run), backend_(backend), request_(request), link_(backend.assumed_link()) {}

  Upgraded take() && {
    assume();
    run_.observe([&] { observe(); });
    run_.if_real([&] {
      if (await_drain()) observe();
    });
    plan::Plan plan = plan_all();
    if (run_.confirm(plan, "Upgrade the busy pools too? If not, xpk does only the rest.") &&
        !waits())
      agreed_ = tenants_;
    run_.stop_unless_real(plan);

    const plan::Plan control_plane = cluster::plan_control_plane_upgrade(cluster_, result_.version);
    result_.has_new_control_plane = !control_plane.empty();
    end_holds();  // A run that was killed may have left some.
    run_.execute(control_plane);
    upgrade_pools();
    for (const gcloud::NodePool& pool : left_) result_.busy[pool.name] = tenants_[pool.name];
    return std::move(result_);
  }

 private:
  bool waits() const { return request_.patience.count() > 0; }

  void assume() {
    cluster_ = {.ref = link_.gke.value(), .master_version = "<OLD_VERSION>"};
    left_ = {{.name = "<NODE_POOL>", .version = "<OLD_VERSION>"}};
    result_.version = request_.version.empty() ? "<GKE_VERSION>" : request_.version;
  }

  void observe() {
    const auto [link, found] = look_up_cluster(
        run_, backend_, [&](const access::Link& trial, auto& /*found*/) { look(trial.context); });
    std::tie(link_, cluster_) = std::tie(link, found.value());
    const plan::Outcome versions = run_.executor().read(
        gcloud::get_server_config(cluster_.ref.project, cluster_.ref.location));
    result_.version = cluster::upgrade_version(
        cluster_, gcloud::ServerConfig::parse(gcloud::reply_of(versions)), request_.version);
    left_ = cluster::outdated_pools(cluster_, result_.version);
    std::ranges::stable_partition(
        left_, [&](const gcloud::NodePool& pool) { return tenants_[pool.name].empty(); });
  }

  void look(const kube::Context& context) {
    cluster::Occupancy occupancy = cluster::Occupancy::observe(run_.executor(), context);
    tenants_ = occupancy.tenants_by_pool();
    nodes_ = std::move(occupancy.nodes);
  }

  plan::Plan plan_all() {
    plan::Plan plan = cluster::plan_control_plane_upgrade(cluster_, result_.version);
    for (const gcloud::NodePool& pool : left_)
      plan.then(
          cluster::plan_pool_upgrade(cluster_.ref, pool, result_.version,
                                     waits() ? std::set<std::string>() : tenants_[pool.name]));
    if (!plan.losses().empty())
      plan.note("With --wait-for DURATION, xpk waits for busy pools and stops no job.");
    return plan;
  }

  /// Whether it runs nothing but what the user has agreed to stop.
  bool is_free(const std::string& pool) {
    return (run_.skips_questions() && !waits()) ||
           std::ranges::includes(agreed_[pool], tenants_[pool]);
  }

  void upgrade_pools() {
    plan::Executor& executor = run_.executor();
    const process::Time end = executor.now() + request_.patience;
    while (!left_.empty()) {
      look(link_.context);
      const auto next = std::ranges::find_if(
          left_, [&](const gcloud::NodePool& pool) { return is_free(pool.name); });
      if (next != left_.end()) {
        if (upgrade_if_still_free(*next)) left_.erase(next);
        continue;
      }
      if (executor.now() >= end) return;
      Strings names;
      std::ranges::transform(left_, std::back_inserter(names), &gcloud::NodePool::name);
      run_.note(fmt::format("Waiting until these are idle: {}.", some_of(names)));
      executor.pause(std::min<std::chrono::milliseconds>(
          std::chrono::seconds(30),
          std::chrono::ceil<std::chrono::milliseconds>(end - executor.now())));
    }
  }

  bool upgrade_if_still_free(const gcloud::NodePool& pool) {
    bool is_taken = false;
    try {
      run_.execute(cluster::plan_hold(link_.context, nodes_, pool.name),
                   plan::Progress::Style::quiet);
      look(link_.context);
      is_taken = !is_free(pool.name);
      if (!is_taken) {
        run_.execute(cluster::plan_pool_upgrade(cluster_.ref, pool, result_.version, {}));
        result_.pools.push_back(pool.name);
      }
    } catch (const plan::StepError&) {
      end_holds_after_a_failure();
      throw;
    } catch (const Error&) {
      run_.note(fmt::format(
          "The old nodes of {} may take no pods until this command has run again.", pool.name));
      throw;
    }
    look(link_.context);
    end_holds();
    return !is_taken;
  }

  /// GKE goes on with an upgrade whose gcloud has ended, so a hold has to outlast it. False if
  /// there is no hold.
  bool await_drain() {
    if (std::ranges::none_of(nodes_, &cluster::Node::awaits_upgrade)) return false;
    run_.execute(plan::Plan({{.title = "Wait for the upgrade that is under way",
                              .action = gcloud::await_node_upgrades(cluster_.ref)}}));
    return true;
  }

  void end_holds() {
    run_.execute(cluster::plan_end_of_holds(link_.context, nodes_), plan::Progress::Style::quiet);
  }

  void end_holds_after_a_failure() {
    try {
      await_drain();
      look(link_.context);
      end_holds();
    } catch (const Error& error) {
      run_.warn(error);
    }
  }

  using Tenants = std::map<std::string, std::set<std::string>>;

  Run& run_;
  Backend& backend_;
  const UpgradeRequest& request_;
  access::Link link_;
  gcloud::Cluster cluster_;
  std::vector<gcloud::NodePool> left_;
  std::vector<cluster::Node> nodes_;
  Tenants tenants_;
  Tenants agreed_;
  Upgraded result_;
};

}  // namespace

Upgraded upgrade_cluster(Run& run, Backend& backend, const UpgradeRequest& request) {
  if (!backend.target().place)
    throw Error(Fault::usage, "a local cluster has no GKE version to upgrade",
                "It runs the Kubernetes programs that this machine has.");
  return Upgrade(run, backend, request).take();
}

}  // namespace xpk::flow
