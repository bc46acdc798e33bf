#include "xpk/storage/volumes.hpp"

#include <fmt/format.h>

#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/storage/mount.hpp"

namespace xpk::storage {
namespace {

/// Completes the volume's `fields`, and adds the claim that is bound to it.
std::vector<Json> volume_and_claim(const Spec& spec, const std::string& storage_class,
                                   std::int64_t gibibytes, const Json& fields) {
  const std::string size = gibibytes == 0 ? "<SIZE>" : fmt::format("{}Gi", gibibytes);
  Json volume = volume_identity(spec.record.volume);
  Json claim = claim_identity(spec.record.claim, spec.record.space);
  volume["spec"] = claim["spec"] = {{"accessModes", Json::array({spec.access_mode})},
                                    {"storageClassName", storage_class}};
  volume["spec"].update(fields);
  volume["spec"]["capacity"]["storage"] = size;
  volume["spec"]["csi"]["driver"] = spec.type.driver;
  if (!spec.mount_options.empty()) volume["spec"]["mountOptions"] = spec.mount_options;
  claim["spec"]["volumeName"] = spec.record.volume;
  claim["spec"]["resources"]["requests"]["storage"] = size;
  return {volume, claim};
}

}  // namespace

std::vector<Json> bucket_objects(const Spec& spec) {
  Json fields;
  fields["csi"]["volumeHandle"] = spec.bucket;
  Json& attributes = fields["csi"]["volumeAttributes"];
  attributes["gcsfuseLoggingSeverity"] = "warning";
  attributes[own_account_attribute] = "true";
  if (spec.prefetches) attributes["gcsfuseMetadataPrefetchOnMount"] = "true";
  // No class has this name. It only keeps the cluster's default class off the claim.
  return volume_and_claim(spec, "example-storage-class", spec.gibibytes, fields);
}

std::vector<Json> filestore_objects(const Spec& spec, const gcloud::Filestore& instance,
                                    const std::string& network) {
  Json storage_class = class_identity(spec.record);
  storage_class.update(
      {{"provisioner", filestore.driver},
       {"volumeBindingMode", "Immediate"},
       {"allowVolumeExpansion", true},
       {"parameters",
        {{"tier", instance.tier},
         {"network", contains(network, "/") ? network
                                            : fmt::format("projects/{}/global/networks/{}",
                                                          instance.project, network)}}}});
  // Upstream's `storage delete` finds an instance's volumes by this form of handle.
  const Json csi = {{"volumeHandle", instance.path() + "/volumes/" + instance.share},
                    {"volumeAttributes", {{"ip", instance.address}, {"volume", instance.share}}}};
  std::vector<Json> objects = volume_and_claim(
      spec, kube::name_of(storage_class), instance.gibibytes,
      {{"csi", csi}, {"persistentVolumeReclaimPolicy", "Retain"}, {"volumeMode", "Filesystem"}});
  objects.insert(objects.begin(), storage_class);
  return objects;
}

Json class_identity(const Record& record) {
  return kube::object("storage.k8s.io/v1", "StorageClass", record.full_name() + "-sc");
}

bool lies_in(const Json& volume, const gcloud::Filestore& instance) {
  const std::string handle = text_at(volume, "/spec/csi/volumeHandle");
  return handle.starts_with(instance.path() + "/") ||
         handle.starts_with(fmt::format("modeInstance/{}/{}/", instance.location, instance.name));
}

bool is_volume_kind(const Json& object) {
  return has(Strings{"PersistentVolume", "PersistentVolumeClaim", "StorageClass"},
             kube::kind_of(object));
}

}  // namespace xpk::storage
