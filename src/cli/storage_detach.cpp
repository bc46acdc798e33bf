#include <fmt/format.h>

#include "storage_commands.hpp"
#include "xpk/cli/session.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/storage/attach.hpp"
#include "xpk/storage/detach.hpp"

namespace xpk::cli {
namespace {

/// A dry run leaves `inventory` as it is.
access::Link take_inventory(Session& session, const access::Target& cluster,
                            storage::Inventory& inventory) {
  return session.connect(cluster, [&](const access::Link& trial) {
    inventory = storage::Inventory::observe(session.executor(), trial.context);
  });
}

/// For `carry_out`: each plan but the first is made from a new inventory.
std::function<plan::Plan()> planning(Session& session, const access::Link& link,
                                     storage::Inventory& inventory,
                                     std::function<plan::Plan()> make_plan) {
  return [&, make_plan = std::move(make_plan), is_fresh = true]() mutable {
    if (!std::exchange(is_fresh, false))
      inventory = storage::Inventory::observe(session.executor(), link.context);
    return make_plan();
  };
}

struct StorageDetach {
  TargetOptions target;
  std::string typed_name;

  void bind(Flags& flags) {
    flags.section("Storage");
    flags.add("STORAGE", typed_name, "A name from `xpk storage list`.");
    cli::bind(flags, target);
  }

  ExitCode run(Session& session) const {
    const std::string name = storage::check_storage_name(session.problems(), typed_name);
    const access::Target cluster = session.begin(target);
    auto inventory = storage::Inventory::assumed(storage::Record::assumed(name));
    const access::Link link = take_inventory(session, cluster, inventory);
    if (storage::find_record(inventory.records, name) == nullptr)
      throw storage::no_such_storage(inventory.records, name, link.cluster);

    const Session::Verdict verdict = session.carry_out(
        planning(session, link, inventory,
                 [&] { return storage::plan_detach({name}, inventory, link.context); }),
        "Detach it?");
    if (verdict == Session::Verdict::shown) return ExitCode::success;
    const bool is_done = verdict == Session::Verdict::done;
    session.print({{"name", name}, {"cluster", link.cluster}, {"detached", is_done}},
                  is_done ? fmt::format("Detached storage {} from cluster {}. Its data stays.\n",
                                        name, link.cluster)
                          : "Nothing was detached.\n");
    return ExitCode::success;
  }
};

struct StorageDelete {
  TargetOptions target{.flag_only = true};
  std::string typed_name;
  bool is_forced = false;

  void bind(Flags& flags) {
    flags.section("Storage");
    flags.add("INSTANCE", typed_name, "The Filestore instance, whatever its storage is named.");
    flags.add("-f", is_forced, "The same as --force.");
    cli::bind(flags, target);
  }

  ExitCode run(Session& session) const {
    session.common().force |= is_forced;
    const std::string name = storage::check_instance_name(session.problems(), typed_name);
    const access::Target named = session.name(target);
    if (!named.context.empty() && !named.is_local) {
      session.problems().add(
          fmt::format("context {} names no project for Filestore", named.context),
          "Name the cluster by --project and --zone, or use `storage detach`.");
    }
    const access::Target cluster = session.begin(named);
    storage::Record assumed = storage::Record::assumed(name);
    assumed.type = storage::filestore.name;
    auto inventory = storage::Inventory::assumed(assumed);
    access::Link link;
    try {
      link = take_inventory(session, cluster, inventory);
    } catch (const Error& error) {
      if (error.fault() == Fault::interrupted || !is_gone(session, cluster)) throw;
      return delete_leftover(session, cluster, name, error);
    }
    const gcloud::Filestore instance =
        cluster.place ? find(session, *cluster.place, name) : storage::local_instance(name);
    Strings attached = inventory.attached_to(instance);
    if (link.is_local && attached.empty()) {
      throw Error(Fault::failure,
                  fmt::format("cluster {} has no storage on an instance {}", link.cluster, name));
    }
    if (storage::find_record(inventory.records, name) != nullptr && !has(attached, name) &&
        !session.is_dry_run()) {
      throw Error(
          Fault::failure,
          fmt::format("storage {0} of cluster {1} does not lie in the Filestore instance {0}", name,
                      link.cluster),
          "This command takes the name of an instance, and that one may be someone else's. Give "
          "the storage's own "
          "--instance, or use `gcloud filestore instances delete`.");
    }
    if (attached.empty() && instance.cluster != link.cluster && session.common().agrees() &&
        !session.only_shows()) {
      throw Error(
          Fault::failure,
          fmt::format(
              "Filestore instance {} is not attached to cluster {}, nor marked as made for it",
              name, link.cluster),
          "It may be someone else's, so --force does not delete it. Run the command without that, "
          "and answer the question.");
    }
    const auto make_plan = [&] {
      attached = inventory.attached_to(instance);
      return link.is_local ? storage::plan_detach(attached, inventory, link.context)
                           : storage::plan_delete(instance, inventory, link.context);
    };
    const Session::Verdict verdict =
        session.carry_out(planning(session, link, inventory, make_plan), "Delete it?");
    return report(session, verdict, name, attached, link.is_local);
  }

  static bool is_gone(Session& session, const access::Target& cluster) {
    return cluster.place &&
           !gcloud::find_cluster(*cluster.place, cluster.cluster,
                                 session.executor().read(gcloud::list_clusters(*cluster.place)));
  }

  /// Only its label tells what a deleted cluster has left from a mistake in the cluster's name.
  static ExitCode delete_leftover(Session& session, const access::Target& cluster,
                                  const std::string& name, const Error& no_cluster) {
    const gcloud::Filestore instance = find(session, cluster.place.value(), name);
    if (instance.cluster != cluster.cluster) {
      std::vector<Problem> problems = no_cluster.problems();
      problems.push_back({fmt::format("Filestore instance {} is not marked as made for it", name),
                          "To delete it all the same, run: " +
                              shell_join(gcloud::delete_filestore(instance).argv)});
      throw Error(Fault::failure, std::move(problems));
    }
    return report(session, session.carry_out(storage::plan_delete(instance, {}, {}), "Delete it?"),
                  name, {}, /*is_local=*/false);
  }

  static ExitCode report(Session& session, Session::Verdict verdict, const std::string& name,
                         const Strings& attached, bool is_local) {
    if (verdict == Session::Verdict::shown) return ExitCode::success;
    const bool is_done = verdict == Session::Verdict::done;
    std::string text =
        attached.empty() ? "" : fmt::format("Detached storage {}.\n", join(attached));
    if (!is_local) text += fmt::format("Deleted Filestore instance {}.\n", name);
    session.print(
        {{"name", name}, {"deleted", is_done}, {"detached", is_done ? attached : Strings()}},
        is_done ? text : "Nothing was deleted.\n");
    return ExitCode::success;
  }

  static gcloud::Filestore find(Session& session, const gcloud::Place& place,
                                const std::string& name) {
    if (session.is_dry_run())
      return {.project = place.project, .location = "<LOCATION>", .name = name, .tier = "<TIER>"};
    const std::vector<gcloud::Filestore> found = gcloud::find_filestores(
        place, name, session.executor().read(gcloud::list_filestores(place.project)));
    if (found.empty()) throw storage::no_such_instance(place, name);
    if (found.size() == 1) return found.front();
    throw Error(
        Fault::failure,
        fmt::format("both {} and {} have a Filestore instance {}", place.zone, place.region, name),
        "Detach its storage, and delete the one that you mean with `gcloud filestore "
        "instances delete --location`.");
  }
};

}  // namespace

Command storage_detach() {
  return {.name = "storage detach",
          .summary = "Take storage away from a cluster. Its data stays.",
          .examples = "xpk storage detach data --cluster demo",
          .kind = Command::Kind::changes,
          .declare = declare<StorageDetach>};
}

Command storage_delete() {
  return {.name = "storage delete",
          .summary = "Detach a Filestore instance and destroy it, with its data. xpk asks first.",
          .examples = "xpk storage delete home --cluster demo",
          .kind = Command::Kind::changes,
          .declare = declare<StorageDelete>};
}

}  // namespace xpk::cli
