#include <fmt/format.h>

#include "xpk/base/quantity.hpp"
#include "xpk/base/yaml.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/storage/mount.hpp"
#include "xpk/storage/volumes.hpp"

namespace xpk::storage {
namespace {

/// Takes out what another cluster wrote into an object that was saved from it. With the uid of its
/// old claim, a volume counts as released here, and may be destroyed for that.
void forget_old_cluster(Json& object) {
  object.merge_patch(
      Json::parse(R"({"status": null, "metadata": {"uid": null, "resourceVersion": null,
      "creationTimestamp": null, "generation": null, "selfLink": null, "managedFields": null,
      "finalizers": null, "ownerReferences": null}})"));
  if (at(object, "/metadata/annotations").is_object()) {
    for (const char* key :
         {"kubectl.kubernetes.io/last-applied-configuration", "pv.kubernetes.io/bind-completed",
          "pv.kubernetes.io/bound-by-controller", "volume.kubernetes.io/selected-node"}) {
      object["metadata"]["annotations"].erase(key);
    }
  }
  if (at(object, "/spec/claimRef").is_object())
    object["spec"]["claimRef"].merge_patch({{"uid", nullptr}, {"resourceVersion", nullptr}});
}

/// Throws Error unless `document` is an object that may go with a volume.
Json placed_object(Json document, const std::string& space, const std::string& file,
                   std::size_t number) {
  for (const char* field : {"/apiVersion", "/kind", "/metadata/name"}) {
    if (!text_at(document, field).empty()) continue;
    throw Error(
        Fault::usage,
        fmt::format("object {} of {} has no {}", number, file, replace_all(field + 1, "/", ".")),
        "Each document of the file must be a Kubernetes object.");
  }
  const std::string kind = document.at("kind");
  if (kind == "Storage") {
    throw Error(Fault::usage, file + " holds a Storage object",
                "Take it out: xpk makes that one from the flags.");
  }
  forget_old_cluster(document);
  Json& metadata = document["metadata"];
  if (kind == "PersistentVolume" || kind == "StorageClass") {
    metadata.erase("namespace");
  } else if (text_at(metadata, "/namespace").empty()) {
    metadata["namespace"] = space;
  }
  return document;
}

std::vector<Json> objects_in(const Path& file, const std::string& space) {
  std::vector<Json> objects;
  for (const Json& document :
       parse_yaml_stream(read_text_file(file), file.string(), YamlUse::manifest)) {
    const bool is_list = kube::kind_of(document) == "List";
    for (const Json& item : is_list ? at(document, "/items") : Json::array({document})) {
      objects.push_back(placed_object(item, space, file.string(), objects.size() + 1));
    }
  }
  return objects;
}

Json last_of_kind(Problems& problems, const std::vector<Json>& objects, const std::string& kind,
                  const std::string& file) {
  Json last;
  for (const Json& object : objects) {
    if (object.at("kind") == kind) last = object;
  }
  if (last.is_null()) {
    problems.add(fmt::format("{} has no {}", file, kind),
                 "A manifest needs a PersistentVolume and a PersistentVolumeClaim, with a line of "
                 "--- between them.");
  }
  return last;
}

/// Why Kubernetes would never bind the two. Empty if it may.
std::string obstacle_between(const Json& volume, const Json& claim) {
  const std::string named = text_at(claim, "/spec/volumeName");
  if (!named.empty() && named != kube::name_of(volume)) return "It names the volume " + named + ".";
  // A volume that names its claim is bound with no further check.
  if (const Json& owner = at(volume, "/spec/claimRef"); !owner.is_null()) {
    const bool is_this = text_at(owner, "/name") == kube::name_of(claim) &&
                         text_at(owner, "/namespace") == kube::space_of(claim);
    return is_this ? ""
                   : fmt::format("The volume's claimRef names {}/{}.", text_at(owner, "/namespace"),
                                 text_at(owner, "/name"));
  }
  if (!at(claim, "/spec/storageClassName").is_null() &&
      text_at(claim, "/spec/storageClassName") != text_at(volume, "/spec/storageClassName")) {
    return "They differ in storageClassName.";
  }
  if ((text_at(claim, "/spec/volumeMode") == "Block") !=
      (text_at(volume, "/spec/volumeMode") == "Block"))
    return "They differ in volumeMode.";
  for (const Json& mode : at(claim, "/spec/accessModes")) {
    if (!has(at(volume, "/spec/accessModes"), mode))
      return fmt::format("The volume lacks the access mode {}.", text_at(mode, ""));
  }
  const auto asked =
      parse_quantity(kube::quantity_text(at(claim, "/spec/resources/requests/storage")));
  const auto held = parse_quantity(kube::quantity_text(at(volume, "/spec/capacity/storage")));
  return asked && held && *asked > *held ? "It asks for more than the volume's capacity." : "";
}

/// Adds what it takes for the two to find each other, and for the data to outlast them.
void complete(Problems& problems, Spec& spec, const Json& volume, const Json& claim) {
  for (Json& object : spec.manifest) {
    if (!at(object, "/spec").is_object()) continue;
    Json& fields = object["spec"];
    if (object == claim) {
      // Else the claim would get the cluster's default class, and with it a new, empty disk.
      if (at(fields, "/storageClassName").is_null())
        fields["storageClassName"] = text_at(volume, "/spec/storageClassName");
      fields["volumeName"] = kube::name_of(volume);
    } else if (object == volume) {
      if (text_at(fields, "/persistentVolumeReclaimPolicy") == "Delete") {
        fields["persistentVolumeReclaimPolicy"] = "Retain";
        problems.note(
            "The volume gets the reclaim policy Retain, so that its data outlasts its claim.");
      }
      if (type_of(volume) != nullptr && *type_of(volume) == fuse)
        fields["csi"]["volumeAttributes"].emplace(own_account_attribute, "true");
    }
  }
}

}  // namespace

void read_manifest(Problems& problems, const Path& file, Spec& spec) {
  try {
    spec.manifest = objects_in(file, spec.record.space);
  } catch (const Error& error) {
    problems.add(error);
    return;
  }
  const std::string source = file.string();
  const Json volume = last_of_kind(problems, spec.manifest, "PersistentVolume", source);
  const Json claim = last_of_kind(problems, spec.manifest, "PersistentVolumeClaim", source);
  if (volume.is_null() || claim.is_null()) return;
  spec.record.manifest = std::filesystem::absolute(file).lexically_normal();
  spec.record.volume = kube::name_of(volume);
  spec.record.claim = kube::name_of(claim);
  spec.bucket = bucket_of(volume);

  if (const std::string space = kube::space_of(claim); space != spec.record.space) {
    problems.add(fmt::format("the claim in {} is in namespace {}", source, space),
                 fmt::format("This storage would be in the namespace {}. Take the claim's "
                             "namespace out, or apply the file "
                             "with kubectl and give workloads there --mount pvc://CLAIM:/PATH.",
                             spec.record.space));
  }
  if (const Type* type = type_of(volume); type != nullptr && *type != spec.type) {
    problems.add(fmt::format("the volume in {} is not of type {}", source, spec.type.name),
                 fmt::format("Its driver is {}. Pass --type {}.", type->driver, type->name));
  }
  if (std::string obstacle = obstacle_between(volume, claim); !obstacle.empty()) {
    problems.add(fmt::format("the claim {} in {} cannot be bound to the volume {}",
                             spec.record.claim, source, spec.record.volume),
                 std::move(obstacle));
  }
  complete(problems, spec, volume, claim);
}

}  // namespace xpk::storage
