#include "xpk/storage/needs.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::storage {
namespace {

constexpr auto viewer_role = "roles/storage.objectViewer";
constexpr auto user_role = "roles/storage.objectUser";

/// Adds what the claim and its volume tell. False if the claim is known to be gone or going.
bool resolve(Mount& mount, const Needs& needs, const Stock& stock) {
  if (mount.claim.empty()) return true;
  if (stock.claims) {
    const Json& claim = kube::find_object(*stock.claims, claim_identity(mount.claim, needs.space));
    if (claim.is_null() || kube::is_being_deleted(claim)) return false;
    const std::string bound = text_at(claim, "/spec/volumeName");
    if (!bound.empty()) mount.volume = bound;
  }
  const Json& volume = kube::find_object(stock.volumes, volume_identity(mount.volume));
  if (const Type* type = type_of(volume)) mount.type = type->name;
  mount.bucket = bucket_of(volume);
  mount.uses_nodes_account = !mount.bucket.empty() && entry_at(volume, "/spec/csi/volumeAttributes",
                                                               own_account_attribute) != "true";
  return true;
}

void report_missing_claim(Problems& problems, const Record& record, const Needs& needs) {
  if (needs.space == record.space) {
    problems.add(fmt::format("storage {} has lost its claim {}", record.name, record.claim),
                 "Pods would wait for it for ever. Attach the storage again, or detach it.");
  } else if (has(needs.names, record.name)) {
    problems.add(
        fmt::format("storage {} cannot be mounted in namespace {}", record.name, needs.space),
        "Its claim is in the namespace default. Use --mount with a bucket, or with a claim of this "
        "namespace.");
  } else {
    problems.note(fmt::format("Storage {} is not mounted: namespace {} has no claim {}.",
                              record.name, needs.space, record.claim));
  }
}

void check_names(Problems& problems, const Needs& needs, const Stock& stock,
                 const std::string& cluster) {
  if (!stock.records && needs.names.empty())
    problems.note("You may not list the cluster's storage, so none is mounted automatically.");
  for (const std::string& name : needs.names) {
    if (!stock.records) {
      problems.add("you may not read storage " + name,
                   fmt::format("Ask for the right to list {}.", records_resource));
    } else if (find_record(*stock.records, name) == nullptr) {
      problems.add(no_such_storage(*stock.records, name, cluster));
    }
  }
}

void check_single_node_claims(Problems& problems, std::span<const Mount> mounts, const Needs& needs,
                              const Stock& stock) {
  if (needs.vms == 1 || !stock.claims) return;
  for (const Mount& mount : mounts) {
    const Json& modes =
        at(kube::find_object(*stock.claims, claim_identity(mount.claim, needs.space)),
           "/spec/accessModes");
    if (modes.empty() || has(modes, "ReadWriteMany") || has(modes, "ReadOnlyMany")) continue;
    const std::string misfit = fmt::format(
        "claim of {} is for one VM at a time, and the job has {}", mount.origin, needs.vms);
    // Kubernetes enforces that only for a disk. Its other pods would hold their chips for ever.
    if (has(modes, "ReadWriteOncePod") || (mount.type == disk.name && !needs.may_share_vms)) {
      problems.add("the " + misfit, "Use a claim that is ReadOnlyMany or ReadWriteMany.");
    } else {
      problems.note("The " + misfit + ".");
    }
  }
}

/// The kubelet takes two volumes of one handle for one, and never starts the pod.
void check_distinct_handles(Problems& problems, std::span<const Mount> mounts, const Stock& stock) {
  std::map<std::string, const Mount*> first_with;
  for (const Mount& mount : mounts) {
    const std::string handle = text_at(
        kube::find_object(stock.volumes, volume_identity(mount.volume)), "/spec/csi/volumeHandle");
    const Mount& first = *first_with.try_emplace(handle, &mount).first->second;
    if (handle.empty() || first.volume == mount.volume) continue;
    problems.add(fmt::format("{} and {} cannot be in one pod: both volumes have the handle {}",
                             first.origin, mount.origin, handle),
                 "Detach one and attach it again. A bucket or a Filestore share then gets a handle "
                 "of its own.");
  }
}

Json reader_binding(const std::string& account, const std::string& space) {
  Json binding = kube::object("rbac.authorization.k8s.io/v1", "RoleBinding",
                              account + "-pod-reader-binding", space);
  binding["subjects"][0] = {{"kind", "ServiceAccount"}, {"name", account}, {"namespace", space}};
  binding["roleRef"] = {
      {"apiGroup", "rbac.authorization.k8s.io"}, {"kind", "Role"}, {"name", "pod-reader"}};
  return binding;
}

}  // namespace

Needs make_needs(Problems& problems, const MountOptions& options, const std::string& space) {
  Needs needs{.space = space};
  for (const std::string& text : options.storages) {
    const std::string name(trim(text));
    if (name.empty() || has(needs.names, name)) continue;
    if (!is_dns_name(name)) {
      problems.add(fmt::format("--storage cannot be '{}'", name),
                   "Give one name from `xpk storage list`, and repeat the flag for more. A bucket "
                   "that is not attached goes in --mount.");
    }
    needs.names.push_back(name);
  }
  for (const std::string& text : options.mounts) {
    if (trim(text).empty()) continue;
    if (const auto mount = check_mount(problems, text)) needs.one_offs.push_back(*mount);
  }
  check_distinct_paths(problems, needs.one_offs);
  return needs;
}

Stock Stock::assumed(const Needs& needs) {
  Stock stock{
      .records = std::vector<Record>(),
      .account = std::vector<Json>(),
      .project_number = needs.project_number.empty() ? "<PROJECT_NUMBER>" : needs.project_number};
  for (const std::string& name : needs.names)
    stock.records->push_back(
        Record::assumed(name, needs.is_of_a_team ? needs.space : kube::default_namespace));
  for (const Mount& mount : needs.one_offs) stock.roles[mount.bucket] = {};
  if (needs.names.empty() && needs.one_offs.empty() && !needs.uses_account)
    stock.account = account_objects(needs.space);
  return stock;
}

std::vector<Mount> choose_mounts(Problems& problems, const Needs& needs, const Stock& stock,
                                 const access::Link& link) {
  check_names(problems, needs, stock, link.cluster);
  std::vector<Mount> mounts;
  for (const Record& record : stock.records.value_or(std::vector<Record>())) {
    if (!record.auto_mount && !has(needs.names, record.name)) continue;
    Mount mount{.origin = "storage " + record.name,
                .path = normal_path(record.mount_point),
                .readonly = record.readonly,
                .type = record.type,
                .claim = record.claim,
                .volume = record.volume};
    if (resolve(mount, needs, stock)) {
      mounts.push_back(std::move(mount));
    } else {
      report_missing_claim(problems, record, needs);
    }
  }
  for (Mount mount : needs.one_offs) {
    if (!resolve(mount, needs, stock)) {
      problems.add(fmt::format("namespace {} has no claim {}", needs.space, mount.claim),
                   fmt::format("`kubectl get pvc --namespace={}` lists them.", needs.space));
    }
    mounts.push_back(std::move(mount));
  }
  check_distinct_paths(problems, mounts);
  check_distinct_handles(problems, mounts, stock);
  check_single_node_claims(problems, mounts, needs, stock);
  return mounts;
}

std::map<std::string, std::string> missing_roles(std::span<const Mount> mounts,
                                                 const Stock& stock) {
  std::map<std::string, std::string> missing;
  for (const Mount& mount : mounts) {
    if (mount.bucket.empty()) continue;
    Strings enough = {user_role, "roles/storage.objectAdmin", "roles/storage.admin"};
    if (mount.readonly) enough.emplace_back(viewer_role);
    const auto held = stock.roles.find(mount.bucket);
    if (held != stock.roles.end() &&
        std::ranges::find_first_of(held->second, enough) != held->second.end()) {
      continue;
    }
    std::string& role = missing[mount.bucket];
    role = mount.readonly && role != user_role ? viewer_role : user_role;
  }
  return missing;
}

bool acts_as_a_google_account(std::span<const Json> objects) {
  return std::ranges::any_of(objects, [](const Json& object) {
    return at(object, "/metadata/annotations").contains("iam.gke.io/gcp-service-account");
  });
}

std::vector<Json> account_objects(const std::string& space) {
  const Json verbs = Json::array({"get", "list", "watch"});
  Json role = kube::object("rbac.authorization.k8s.io/v1", "Role", "pod-reader", space);
  role["rules"][0] = {{"apiGroups", Json::array({""})},
                      {"resources", Json::array({"pods", "services"})},
                      {"verbs", verbs}};
  role["rules"][1] = {{"apiGroups", Json::array({"batch"})},
                      {"resources", Json::array({"jobs"})},
                      {"verbs", verbs}};
  std::vector<Json> objects = {kube::object("v1", "ServiceAccount", kube::service_account, space),
                               role, reader_binding(kube::service_account, space)};
  // Other namespaces have other owners, whose default account gains nothing from xpk.
  if (space == kube::default_namespace) objects.push_back(reader_binding("default", space));
  return objects;
}

}  // namespace xpk::storage
