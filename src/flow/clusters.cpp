#include "xpk/flow/clusters.hpp"

#include <fmt/format.h>

#include "xpk/gcloud/container.hpp"
#include "xpk/kube/replies.hpp"

namespace xpk::flow {
namespace {

plan::Step get_records(const access::Link& link) {
  return kube::get_objects(link.context, "the cluster's records",
                           access::Records::identities(link.cluster));
}

}  // namespace

Provisioned create_cluster(Run& run, Backend& backend, const cluster::Spec& spec) {
  Provisioned result = backend.provision(run, spec);
  if (result.failure) {
    const hardware::Device& device = result.spec.device;
    run.note(
        fmt::format("Cluster {} can be used with {}. For the rest, mend the cause and run this "
                    "again with {}.",
                    spec.name, device.amount(result.vms), device.size_flag(result.spec.vms())));
    if (spec.ignores_pool_errors && result.lacks_only_new_pools)
      run.warn(*std::exchange(result.failure, {}));
  }
  return result;
}

bool delete_cluster(Run& run, Backend& backend) {
  const auto plan = [&] { return backend.plan_removal(run); };
  if (!run.apply(plan(), "Delete it?", plan)) return false;
  run.if_real([&] { backend.forget(run); });
  return true;
}

ClusterDescription describe_cluster(Run& run, Backend& backend) {
  const access::Target& target = backend.target();
  plan::Plan reads;
  if (target.place) reads.add(gcloud::list_clusters(*target.place));
  reads.add(get_records(backend.assumed_link()));
  for (const kube::Collection& collection : cluster::Occupancy::collections())
    reads.add(kube::get_page(backend.context(), collection));
  run.stop_unless_real(reads);

  std::optional<gcloud::Cluster> found;  // Only GKE knows of a pool that has no nodes.
  if (target.place) found = gcloud::require_cluster(run.executor(), *target.place, target.cluster);
  ClusterDescription result;
  const auto read = [&](const access::Link& trial) {
    result.records = access::Records::among(
        kube::objects_of(run.executor().read(get_records(trial))), trial.cluster);
    result.report =
        cluster::make_report(found.value_or(gcloud::Cluster()).pools,
                             cluster::Occupancy::observe(run.executor(), trial.context));
  };
  found ? run.connector().connect(*found, read) : backend.connect(run, read);
  return result;
}

bool cache_image(Run& run, Backend& backend, const cluster::CacheSpec& spec) {
  const auto [link, old] = backend.observe(run, Json(), [&](const access::Link& trial) {
    return kube::reply_of(run.executor().read(cluster::get_cache(spec, trial.context)));
  });
  return run.apply(cluster::plan_cache(spec, old, link.context));
}

}  // namespace xpk::flow
