#include "xpk/flow/storage.hpp"

#include <fmt/format.h>

#include "xpk/gcloud/container.hpp"
#include "xpk/storage/attach.hpp"
#include "xpk/storage/detach.hpp"

namespace xpk::flow {
namespace {

gcloud::Filestore find_instance(Run& run, const gcloud::Place& place, const std::string& name) {
  const std::vector<gcloud::Filestore> found = run.observe(
      std::vector<gcloud::Filestore>{
          {.project = place.project, .location = "<LOCATION>", .name = name, .tier = "<TIER>"}},
      [&] {
        return gcloud::find_filestores(place, name,
                                       run.executor().read(gcloud::list_filestores(place.project)));
      });
  if (found.empty()) throw storage::no_such_instance(place, name);
  if (found.size() == 1) return found.front();
  throw Error(
      Fault::failure,
      fmt::format("both {} and {} have a Filestore instance {}", place.zone, place.region, name),
      "Detach its storage, and delete the one that you mean with `gcloud filestore "
      "instances delete --location`.");
}

bool is_gone(Run& run, const access::Target& cluster) {
  return cluster.place &&
         !gcloud::find_cluster(*cluster.place, cluster.cluster,
                               run.executor().read(gcloud::list_clusters(*cluster.place)));
}

/// Only its label tells what a deleted cluster has left from a mistake in the cluster's name.
std::optional<Strings> delete_leftover(Run& run, const access::Target& cluster,
                                       const std::string& name, const Error& no_cluster) {
  const gcloud::Filestore instance = find_instance(run, cluster.place.value(), name);
  if (instance.cluster != cluster.cluster) {
    std::vector<Problem> problems = no_cluster.problems();
    problems.push_back(
        {fmt::format("Filestore instance {} is not marked as made for it", name),
         "To delete it all the same, run: " + shell_join(gcloud::delete_filestore(instance).argv)});
    throw Error(Fault::failure, std::move(problems));
  }
  return run.apply(storage::plan_delete(instance, {}, {}), "Delete it?") ? std::optional(Strings())
                                                                         : std::nullopt;
}

}  // namespace

std::optional<Attached> attach_storage(Run& run, Backend& backend, const storage::Spec& spec) {
  auto [link, state] = backend.observe(
      run, storage::State::assumed(spec, backend.target()), [&](const access::Link& trial) {
        return storage::observe_objects(run.executor(), trial, spec);
      });
  if (link.gke)
    run.observe([&] {
      storage::observe_cloud(run.executor(), backend.target().place.value(), *link.gke, spec,
                             state);
    });
  storage::Attachment attachment = storage::plan_attach(spec, state, link);
  run.check(attachment.checks);
  if (!run.confirm(attachment.preparation, "Renew the nodes?")) return std::nullopt;
  if (spec.tier && link.gke) {  // The objects need the address of the new instance.
    run.execute(std::exchange(attachment.preparation, {}));
    run.if_real([&] {
      state = storage::observe_new_instance(run.executor(), link, spec, state);
      attachment.objects = storage::plan_attach(spec, state, link).objects;
    });
  }
  run.execute(attachment.preparation.then(attachment.objects));
  const storage::Record* old = storage::find_record(state.records, spec.record.name);
  return Attached{.record = old == nullptr ? spec.record : *old, .is_new = old == nullptr};
}

std::vector<storage::Record> list_storage(Run& run, Backend& backend) {
  const auto read = [&](const access::Link& trial) {
    return storage::records_of(
        run.executor().read(storage::get_records(trial.context, backend.target().space)));
  };
  return backend
      .read(run, plan::Plan({storage::get_records(backend.context(), backend.target().space)}),
            read)
      .second;
}

bool detach_storage(Run& run, Backend& backend, const std::string& name) {
  const std::string& space = backend.target().space;
  const auto read = [&](const access::Link& trial) {
    return storage::Inventory::observe(run.executor(), trial.context, space);
  };
  const auto [link, inventory] = backend.observe(
      run, storage::Inventory::assumed(storage::Record::assumed(name, space)), read);
  if (storage::find_record(inventory.records, name) == nullptr)
    throw storage::no_such_storage(inventory.records, name, link.cluster);
  return run.apply(storage::plan_detach({name}, inventory, link.context), "Detach it?",
                   [&] { return storage::plan_detach({name}, read(link), link.context); });
}

std::optional<Strings> delete_storage(Run& run, Backend& backend, const std::string& name) {
  const access::Target& cluster = backend.target();
  storage::Record assumed = storage::Record::assumed(name, cluster.space);
  assumed.type = storage::filestore.name;
  access::Link link;
  std::vector<storage::Inventory> inventories = {storage::Inventory::assumed(assumed)};
  const auto read = [&](const access::Link& trial) {
    return storage::Inventory::observe_all(run.executor(), trial.context, cluster.space);
  };
  try {
    std::tie(link, inventories) = backend.observe(run, inventories, read);
  } catch (const Error& error) {
    if (error.fault() == Fault::interrupted || !is_gone(run, cluster)) throw;
    return delete_leftover(run, cluster, name, error);
  }
  // Without a cloud, the storage is only its objects.
  const gcloud::Filestore instance =
      cluster.place ? find_instance(run, *cluster.place, name) : storage::local_instance(name);
  Strings attached = storage::attached_to(instance, inventories);
  if (!cluster.place && attached.empty()) {
    throw Error(Fault::failure,
                fmt::format("cluster {} has no storage on an instance {}", link.cluster, name));
  }
  if (storage::find_record(inventories.front().records, name) != nullptr &&
      !has(attached, assumed.full_name())) {
    throw Error(
        Fault::failure,
        fmt::format("storage {0} of cluster {1} does not lie in the Filestore instance {0}", name,
                    link.cluster),
        "This command takes the name of an instance, and that one may be someone else's. Give "
        "the storage's own "
        "--instance, or use `gcloud filestore instances delete`.");
  }
  if (attached.empty() && instance.cluster != link.cluster && run.skips_questions()) {
    throw Error(
        Fault::failure,
        fmt::format(
            "Filestore instance {} is not attached to cluster {}, nor marked as made for it", name,
            link.cluster),
        "It may be someone else's, so --force does not delete it. Run the command without that, "
        "and answer the question.");
  }

  const auto plan = [&] {
    return cluster.place ? storage::plan_delete(instance, inventories, link.context)
                         : storage::plan_detach(instance, inventories, link.context);
  };
  const auto replan = [&] {
    inventories = read(link);
    attached = storage::attached_to(instance, inventories);
    return plan();
  };
  return run.apply(plan(), "Delete it?", replan) ? std::optional(attached) : std::nullopt;
}

}  // namespace xpk::flow
