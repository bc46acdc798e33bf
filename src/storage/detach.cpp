#include "xpk/storage/detach.hpp"

#include <fmt/format.h>

#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/storage/volumes.hpp"

namespace xpk::storage {
namespace {

/// The steps for one storage, each after the last.
class DetachPlanner {
 public:
  DetachPlanner(plan::Plan& plan, const Record& record, const Inventory& inventory,
                const kube::Context& context)
      : plan_(plan),
        record_(record),
        inventory_(inventory),
        context_(context),
        claim_(kube::find_object(inventory.objects, claim_identity(record.claim, record.space))) {}

  /// The Storage object goes last, so that the same command can finish a run that was cut short.
  void add_steps(const Strings& leaving) {
    const auto sharer = std::ranges::find_if(inventory_.records, [&](const Record& other) {
      return other.claim == record_.claim && !has(leaving, other.name);
    });
    std::vector<Json> removed;
    if (sharer != inventory_.records.end()) {
      plan_.note(fmt::format("The claim {} stays, for storage {}.", record_.claim, sharer->name));
    } else {
      removed = add_claim_and_volume();
    }
    if (record_.type == filestore.name && sharer == inventory_.records.end())
      add_removal("class", "storageclasses", kube::name_of(class_identity(record_)));
    const Json stored = record_.object("");
    const std::string space = kube::space_of(stored);
    steps_.add("Remove storage " + record_.full_name(),
               kube::remove(context_, space.empty() ? records_resource : "configmaps", space,
                            {kube::name_of(stored)}),
               plan::Effect::destroy);
    if (is_in_use()) return;
    // Until they are gone, their names cannot be attached again.
    for (const Json& object : removed) {
      const std::string kind = kube::kind_of(object);
      plan_.add({.title = fmt::format("Wait for {} {} to go", kind, kube::name_of(object)),
                 .action = kube::await_removal(context_, lower(kind), record_.space,
                                               kube::name_of(object), kube::uid_of(object),
                                               std::chrono::minutes(5)),
                 .after = steps_.last});
    }
  }

 private:
  using Phase = Tenant::Phase;

  Strings tenants(Phase phase) const {
    Strings names;
    for (const Tenant& tenant : inventory_.tenants) {
      if (tenant.phase == phase && has(tenant.claims, record_.claim)) names.push_back(tenant.name);
    }
    return names;
  }

  bool is_in_use() const {
    return !tenants(Phase::live).empty() || !tenants(Phase::leaving).empty();
  }

  const Json& volume_named(const std::string& name) const {
    return kube::find_object(inventory_.objects, volume_identity(name));
  }

  void add_removal(const char* what, const char* resource, const std::string& name) {
    steps_.add(fmt::format("Remove {} {}", what, name),
               kube::remove(context_, resource, "", {name}), plan::Effect::destroy);
  }

  /// Gives those that it removes.
  std::vector<Json> add_claim_and_volume() {
    const Json& volume = volume_named(record_.volume);
    const Json& owner = at(volume, "/spec/claimRef");
    const bool is_ours =
        !volume.is_null() && (owner.is_null() || (text_at(owner, "/name") == record_.claim &&
                                                  text_at(owner, "/namespace") == record_.space));
    if (is_ours) add_retention(volume);
    if (const std::string bound = text_at(claim_, "/spec/volumeName");
        bound != record_.volume && !volume_named(bound).is_null()) {
      add_retention(volume_named(bound));
      plan_.note(fmt::format("The claim {} was bound to the volume {}, which stays.", record_.claim,
                             bound));
    }
    std::vector<Json> removed;
    if (!claim_.is_null()) {
      add_claim();
      removed.push_back(claim_);
    }
    if (is_ours) {
      add_removal("volume", "persistentvolumes", record_.volume);
      removed.push_back(volume);
    } else if (!volume.is_null()) {
      plan_.note(fmt::format("The volume {} stays, for another claim.", record_.volume));
    }
    return removed;
  }

  /// With any other policy, Kubernetes destroys the disk or instance when the claim goes.
  void add_retention(const Json& volume) {
    if (text_at(volume, "/spec/persistentVolumeReclaimPolicy") == "Retain") return;
    steps_.add(
        fmt::format("Have volume {} keep its data", kube::name_of(volume)),
        kube::patch(context_, volume, {{"spec", {{"persistentVolumeReclaimPolicy", "Retain"}}}}),
        plan::Effect::change);
  }

  void add_claim() {
    const Strings pods = tenants(Phase::live);
    const std::string loss =
        pods.empty() ? ""
                     : fmt::format(
                           "Storage {} is in use by {}: {}.\nThey keep their mounts, but no "
                           "pod can start with it again, so a restart will hang.",
                           record_.name, count_of(std::ssize(pods), "pod"), some_of(pods));
    if (const Strings jobs = tenants(Phase::job); !jobs.empty()) {
      plan_.note(fmt::format("Until storage {} is attached again, no new pod can start for {}.",
                             record_.name, some_of(jobs)));
    }
    steps_.add("Remove claim " + record_.claim,
               kube::remove(context_, "persistentvolumeclaims", record_.space, {record_.claim}),
               plan::Effect::destroy, loss);
    if (is_in_use()) {
      plan_.note(
          fmt::format("Kubernetes keeps the claim {} until its pods are deleted.", record_.claim));
    } else if (!tenants(Phase::ended).empty()) {
      // They mount nothing now, yet would hold the claim for as long as their logs are kept.
      const Json patch = {{"metadata",
                           {{"$deleteFromPrimitiveList/finalizers",
                             Json::array({"kubernetes.io/pvc-protection"})}}}};
      plan::Run run = kube::patch(context_, claim_, patch);
      run.tolerated = {plan::ErrorKind::not_found};
      steps_.add("Free claim " + record_.claim + " of the pods that have ended", std::move(run));
    }
  }

  plan::Plan& plan_;
  const Record& record_;
  const Inventory& inventory_;
  const kube::Context& context_;
  const Json& claim_;
  plan::Chain steps_{plan_};
};

}  // namespace

plan::Plan plan_detach(const Strings& names, const Inventory& inventory,
                       const kube::Context& context) {
  plan::Plan plan;
  for (const Record& record : inventory.records) {
    if (has(names, record.name)) DetachPlanner(plan, record, inventory, context).add_steps(names);
  }
  return plan;
}

Strings attached_to(const gcloud::Filestore& instance, std::span<const Inventory> inventories) {
  Strings names;
  for (const Inventory& inventory : inventories) {
    for (const std::string& name : inventory.attached_to(instance))
      names.push_back(find_record(inventory.records, name)->full_name());
  }
  return names;
}

plan::Plan plan_detach(const gcloud::Filestore& instance, std::span<const Inventory> inventories,
                       const kube::Context& context) {
  plan::Plan plan;
  for (const Inventory& inventory : inventories)
    plan.then(plan_detach(inventory.attached_to(instance), inventory, context));
  return plan;
}

plan::Plan plan_delete(const gcloud::Filestore& instance, std::span<const Inventory> inventories,
                       const kube::Context& context) {
  if (instance.is_protected) {
    throw Error(
        Fault::failure,
        fmt::format("Filestore instance {} is protected from deletion", instance.name),
        "To lift that, pass --no-deletion-protection to `gcloud filestore instances update`.");
  }
  const Strings names = attached_to(instance, inventories);
  const std::string size = instance.gibibytes == 0 ? "<SIZE>" : std::to_string(instance.gibibytes);
  plan::Plan deletion;
  deletion.add({
      .title = "Delete Filestore instance " + instance.name,
      .action = gcloud::delete_filestore(instance),
      .effect = plan::Effect::destroy,
      .loss =
          fmt::format("Filestore instance {} in {} ({} GiB, {}) is destroyed, with all its data.\n"
                      "{} Whatever mounts it, here or elsewhere, loses it.",
                      instance.name, instance.location, size, instance.tier,
                      names.empty() ? "It is not attached to this cluster."
                                    : fmt::format("It is attached as {}.", some_of(names))),
  });
  return plan_detach(instance, inventories, context).then(deletion);
}

}  // namespace xpk::storage
