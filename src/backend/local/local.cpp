#include "xpk/backend/local/local.hpp"

#include "xpk/backend/local/control_plane.hpp"
#include "xpk/backend/local/inventory.hpp"
#include "xpk/backend/local/nodes.hpp"
#include "xpk/backend/local/running.hpp"
#include "xpk/cluster/delete.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/process/platform.hpp"

namespace xpk::backend::local {

void publish_context(Run& run, const Site& site) {
  const kube::Context context = {.name = site.context().name};
  const std::string port = std::to_string(site.port().value_or(0));
  {
    const Descriptor lock = run.connector().lock_kubeconfig();
    kube::Kubeconfig config = run.connector().read_kubeconfig();
    if (!config.namespaces.contains(context.name) ||
        config.servers[context.name] != server_url(port)) {
      run.executor().run(plan_publication(site, port), plan::Progress::Style::quiet);
    }
  }
  run.connector().make_current(context);
}

Local::Local(access::Target target, Site site, StartOptions options)
    : Backend(std::move(target)), site_(std::move(site)), options_(std::move(options)) {
  if (process::is_on_linux()) return;
  throw Error(Fault::failure, "a local cluster needs Linux",
              "Kubernetes' servers are released for no other system. Run xpk in a Linux VM or "
              "container for this. "
              "All commands without --local work here, except try.");
}

void Local::open(Run& run, const Strings& cloud_flags) {
  if (target_.context.kubeconfig.empty()) run.options().has_own_kubeconfig = false;
  if (!cloud_flags.empty()) run.note("A local cluster has no use for " + join(cloud_flags) + ".");
}

access::Link Local::connect(Run& run, const FirstReads& first_reads) {
  const bool is_by_context = target_.context.kubeconfig.empty();
  if (!is_by_context || abilities().runs_pods) site_.require_running();
  if (is_by_context) return Backend::connect(run, first_reads);
  if (!site_.is_temporary) publish_context(run, site_);
  first_reads(assumed_link());
  return assumed_link();
}

plan::Plan Local::plan_removal(Run& run) {
  std::optional<Strings> holdings;
  run.observe([&] {
    if (!lock_) lock_ = site_.lock();
    if (!site_.exists()) run.if_real([&] { forget(run); });
    site_.require_existence();
    if (site_.stopped().empty() && !run.skips_questions())
      holdings = cluster::observe_holdings(run.executor(), site_.context());
  });
  const std::string losses =
      cluster::loss_of_cluster(site_.name, holdings) + "\n" + loss_of_volumes(site_);
  return plan_teardown(site_, std::string(trim(losses)));
}

void Local::forget(Run& run) {
  const Descriptor lock = run.connector().lock_kubeconfig();
  const kube::Kubeconfig config = run.connector().read_kubeconfig();
  const std::string name = site_.context().name;
  if (!config.namespaces.contains(name) && !config.servers.contains(name)) return;
  run.executor().run(plan_withdrawal(site_, config.current == name), plan::Progress::Style::quiet);
}

std::vector<gcloud::Cluster> Local::list(Run& run) {
  run.stop_unless_real();
  std::vector<gcloud::Cluster> clusters;
  for (const Site& site : Site::all(run.environment())) {
    gcloud::Cluster& cluster = clusters.emplace_back(gcloud::Cluster{
        .ref = {.project = "", .location = zone, .name = site.name}, .status = "STOPPED"});
    if (!site.stopped().empty()) continue;
    const kube::Context context = site.context();
    cluster.status = gcloud::status::running;
    cluster.master_version = text_at(
        kube::reply_of(run.executor().read(kube::get_path(context, "its version", "/version"))),
        "/gitVersion");
    cluster.pools = observe_nodes(run.executor(), context).pools;
    for (const gcloud::NodePool& pool : cluster.pools) cluster.node_count += pool.nodes();
  }
  return clusters;
}

}  // namespace xpk::backend::local
