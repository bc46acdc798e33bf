#include "xpk/storage/record.hpp"

#include <fmt/format.h>

#include "xpk/gcloud/buckets.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"

namespace xpk::storage {
namespace {

constexpr auto records_api = "xpk.x-k8s.io/v1";

}  // namespace

Record Record::parse(const Json& object) {
  return {.name = kube::name_of(object),
          .type = text_at(object, "/spec/type"),
          .auto_mount = flag_at(object, "/spec/auto_mount"),
          .mount_point = text_at(object, "/spec/mount_point"),
          .readonly = flag_at(object, "/spec/readonly"),
          .manifest = text_at(object, "/spec/manifest"),
          .volume = text_at(object, "/spec/pv"),
          .claim = text_at(object, "/spec/pvc")};
}

Record Record::assumed(const std::string& name) {
  return {.name = name,
          .mount_point = fmt::format("/<MOUNT_POINT_OF_{}>", name),
          .volume = name + "-pv",
          .claim = name + "-pvc"};
}

Json Record::object(const std::string& cluster) const {
  Json result = kube::object(records_api, "Storage", name);
  result["spec"] = {{"type", type},
                    {"cluster", cluster},
                    {"auto_mount", auto_mount},
                    {"mount_point", mount_point},
                    {"readonly", readonly},
                    {"manifest", manifest},
                    {"pv", volume},
                    {"pvc", claim}};
  return result;
}

Json json_of(const Record& record) {
  return {{"name", record.name},
          {"type", record.type},
          {"auto_mount", record.auto_mount},
          {"mount_point", record.mount_point},
          {"readonly", record.readonly},
          {"manifest", record.manifest},
          {"pv", record.volume},
          {"pvc", record.claim}};
}

plan::Step get_records(const kube::Context& context) {
  return kube::get_path(context, "the cluster's storage",
                        fmt::format("/apis/{}/storages", records_api));
}

std::vector<Record> records_of(const plan::Outcome& reply) {
  std::vector<Record> records;
  for (const Json& object : kube::items_of(reply)) records.push_back(Record::parse(object));
  return records;
}

const Record* find_record(std::span<const Record> records, std::string_view name) {
  const auto found = std::ranges::find(records, name, &Record::name);
  return found == records.end() ? nullptr : &*found;
}

Error no_such_storage(std::span<const Record> known, const std::string& name,
                      const std::string& cluster) {
  Strings names;
  for (const Record& record : known) names.push_back(record.name);
  return {Fault::failure, fmt::format("cluster {} has no storage {}", cluster, name),
          names.empty() ? "It has none. `xpk storage attach` adds one."
                        : fmt::format("It has {}.", some_of(names, 30))};
}

Json volume_identity(const std::string& name) {
  return kube::object("v1", "PersistentVolume", name);
}

Json claim_identity(const std::string& name, const std::string& space) {
  return kube::object("v1", "PersistentVolumeClaim", name, space);
}

const Type* type_of(const Json& volume) {
  const auto* type = std::ranges::find(types, text_at(volume, "/spec/csi/driver"), &Type::driver);
  return type == types.end() ? nullptr : type;
}

std::string bucket_of(const Json& volume) {
  // A suffix tells apart the volumes of one bucket. The handle "_" stands for every bucket.
  const std::string handle = text_at(volume, "/spec/csi/volumeHandle");
  const std::string bucket = handle.substr(0, handle.find(':'));
  return text_at(volume, "/spec/csi/driver") == fuse.driver && gcloud::is_bucket_name(bucket)
             ? bucket
             : "";
}

}  // namespace xpk::storage
