#include "xpk/storage/record.hpp"

#include <fmt/format.h>

#include "xpk/gcloud/buckets.hpp"
#include "xpk/kube/listing.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"

namespace xpk::storage {
namespace {

constexpr auto records_api = "xpk.x-k8s.io/v1";
constexpr auto storage_label = "xpk.google.com/storage";

}  // namespace

Record Record::named(const std::string& name, const std::string& space) {
  Record record{.name = name, .claim = name + "-pvc", .space = space};
  record.volume = record.full_name() + "-pv";
  return record;
}

Record Record::parse(const Json& object) {
  const std::string space = kube::space_of(object);
  const Json fields = space.empty() ? at(object, "/spec")
                                    : Json::parse(entry_at(object, "/data", "record"), nullptr,
                                                  /*allow_exceptions=*/false);
  return {.name = space.empty() ? kube::name_of(object) : text_at(fields, "/name"),
          .type = text_at(fields, "/type"),
          .auto_mount = flag_at(fields, "/auto_mount"),
          .mount_point = text_at(fields, "/mount_point"),
          .readonly = flag_at(fields, "/readonly"),
          .manifest = text_at(fields, "/manifest"),
          .volume = text_at(fields, "/pv"),
          .claim = text_at(fields, "/pvc"),
          .space = space.empty() ? kube::default_namespace : space};
}

Record Record::assumed(const std::string& name, const std::string& space) {
  Record record = named(name, space);
  record.mount_point = fmt::format("/<MOUNT_POINT_OF_{}>", name);
  return record;
}

Json Record::object(const std::string& cluster) const {
  Json fields = json_of(*this);
  fields["cluster"] = cluster;
  if (space != kube::default_namespace) {
    Json config_map = kube::object("v1", "ConfigMap", std::string(config_map_prefix) + name, space);
    config_map["metadata"]["labels"][storage_label] = "1";  // The version of the format.
    config_map["data"]["record"] = fields.dump();
    return config_map;
  }
  Json result = kube::object(records_api, "Storage", name);
  fields.erase("name");
  result["spec"] = std::move(fields);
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

plan::Step get_records(const kube::Context& context, const std::string& space) {
  if (space != kube::default_namespace) {
    return kube::get_path(context, "the team's storage",
                          fmt::format("/api/v1/{}configmaps?labelSelector={}",
                                      kube::scope_of(space), url_encode(storage_label)));
  }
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
          names.empty() ? "It has none. `xpk storage attach --help` shows how to add one."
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
