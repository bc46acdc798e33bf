#include <set>

#include <fmt/format.h>

#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/kube/views.hpp"
#include "xpk/storage/detach.hpp"
#include "xpk/storage/volumes.hpp"

namespace xpk::storage {
namespace {

Strings claims_in(const Json& pod) {
  Strings claims;
  for (const Json& volume : at(pod, "/spec/volumes")) {
    std::string claim = text_at(volume, "/persistentVolumeClaim/claimName");
    if (!claim.empty()) claims.push_back(std::move(claim));
  }
  return claims;
}

std::vector<Json> read_claims_and_volumes(plan::Executor& executor, const kube::Context& context,
                                          std::span<const Record> records) {
  std::vector<Json> wanted;
  for (const Record& record : records) {
    append(wanted, {claim_identity(record.claim, record.space), volume_identity(record.volume)});
  }
  std::vector<Json> objects =
      kube::objects_of(executor.read(kube::get_objects(context, "the volumes", wanted)));
  // A manifest's claim that names no volume may have been given another one.
  std::vector<Json> others;
  for (const Json& object : objects) {
    const Json volume = volume_identity(text_at(object, "/spec/volumeName"));
    if (!kube::name_of(volume).empty() && !has(wanted, volume)) others.push_back(volume);
  }
  if (others.empty()) return objects;
  append(objects,
         kube::objects_of(executor.read(kube::get_objects(context, "the volumes", others))));
  return objects;
}

}  // namespace

Tenant Tenant::of_pod(const Json& pod) {
  const kube::Pod view = kube::Pod::parse(pod);
  Tenant tenant{.name = view.name, .claims = claims_in(pod)};
  if (view.is_being_deleted) tenant.phase = Phase::leaving;
  if (view.has_ended()) tenant.phase = Phase::ended;
  return tenant;
}

Tenant Tenant::of_job(const Json& job) {
  Tenant tenant{.name = kube::name_of(job), .phase = Phase::job};
  if (has_ended(kube::JobSet::parse(job).summary.state) || kube::is_being_deleted(job) ||
      text_at(job, "/metadata/ownerReferences/0/kind") == "JobSet") {
    return tenant;
  }
  tenant.claims = claims_in(at(job, "/spec/template"));
  for (const Json& replicated : at(job, "/spec/replicatedJobs"))
    append(tenant.claims, claims_in(at(replicated, "/template/spec/template")));
  return tenant;
}

Inventory Inventory::assumed(const Record& record) {
  Inventory inventory{.records = {record}};
  for (Json object : {claim_identity(record.claim, record.space), volume_identity(record.volume)}) {
    object["metadata"]["uid"] = "<UID>";
    inventory.objects.push_back(std::move(object));
  }
  return inventory;
}

std::vector<Inventory> Inventory::observe_all(plan::Executor& executor,
                                              const kube::Context& context,
                                              const std::string& space) {
  std::set<std::string> others = {kube::default_namespace};
  for (const Record& record :
       records_of(executor.read(kube::if_permitted(get_records(context, "")))))
    others.insert(record.space);
  others.erase(space);
  std::vector<Inventory> all = {observe(executor, context, space)};
  for (const std::string& other : others) all.push_back(observe(executor, context, other));
  return all;
}

Inventory Inventory::observe(plan::Executor& executor, const kube::Context& context,
                             const std::string& space) {
  Inventory inventory{.records = records_of(executor.read(get_records(context, space)))};
  if (inventory.records.empty()) return inventory;
  inventory.objects = read_claims_and_volumes(executor, context, inventory.records);
  const auto add_tenants = [&](const std::string& api, const std::string& plural, auto parse) {
    const kube::Collection all = {.what = "the " + plural,
                                  .path = fmt::format("/{}/namespaces/{}/{}", api, space, plural)};
    append(inventory.tenants, kube::list_any(executor, context, all, parse));
  };
  add_tenants(fmt::format("apis/{}", kube::jobset_api), "jobsets", Tenant::of_job);
  add_tenants("apis/batch/v1", "jobs", Tenant::of_job);
  add_tenants("api/v1", "pods", Tenant::of_pod);
  return inventory;
}

Strings Inventory::attached_to(const gcloud::Filestore& instance) const {
  Strings names;
  for (const Record& record : records) {
    const Json& volume = kube::find_object(objects, volume_identity(record.volume));
    // A run that was cut short can have left a record with no volume to go by.
    const bool is_remnant = at(volume, "/spec").is_null() && record.type == filestore.name &&
                            record.name == instance.name;
    if (is_remnant || lies_in(volume, instance)) names.push_back(record.name);
  }
  return names;
}

}  // namespace xpk::storage
