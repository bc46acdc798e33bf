#include "conflicts.hpp"

#include <fmt/format.h>

#include "xpk/base/quantity.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/storage/mount.hpp"

namespace xpk::storage {
namespace {

void add_difference(Strings& differences, std::string_view what, std::string_view old,
                    std::string_view wanted) {
  if (old == wanted) return;
  differences.push_back(fmt::format("Its {} is {}, not {}.", what, old.empty() ? "unset" : old,
                                    wanted.empty() ? "unset" : wanted));
}

Strings record_differences(const Record& old, const Record& wanted) {
  Strings found;
  add_difference(found, "--type", old.type, wanted.type);
  add_difference(found, "--mount-point", normal_path(old.mount_point), wanted.mount_point);
  add_difference(found, "--readonly", fmt::to_string(old.readonly),
                 fmt::to_string(wanted.readonly));
  add_difference(found, "--auto-mount", fmt::to_string(old.auto_mount),
                 fmt::to_string(wanted.auto_mount));
  add_difference(found, "volume", old.volume, wanted.volume);
  add_difference(found, "claim", old.claim, wanted.claim);
  return found;
}

/// A list or a map on one line. Upstream writes an empty option where there is none.
std::string flat_text(const Json& value) {
  Strings parts;
  for (const auto& [key, item] : value.items()) {
    const std::string text = item.is_string() ? item.get<std::string>() : item.dump();
    if (!text.empty()) parts.push_back(value.is_object() ? fmt::format("{}={}", key, text) : text);
  }
  return join(parts, ",");
}

/// Those that decide which data pods see, and how.
Strings object_differences(const Json& old, const Json& wanted, bool compares_size) {
  Strings found;
  for (const std::string_view path :
       {"/provisioner", "/spec/csi/driver", "/spec/csi/volumeHandle", "/spec/csi/volumeAttributes",
        "/spec/mountOptions", "/spec/accessModes"}) {
    add_difference(found, split(path, '/').back(), flat_text(at(old, path)),
                   flat_text(at(wanted, path)));
  }
  if (const std::string volume = text_at(wanted, "/spec/volumeName"); !volume.empty())
    add_difference(found, "volumeName", text_at(old, "/spec/volumeName"), volume);
  const std::string old_size = kube::quantity_text(at(old, "/spec/capacity/storage"));
  const std::string size = kube::quantity_text(at(wanted, "/spec/capacity/storage"));
  if (compares_size && parse_quantity(old_size) != parse_quantity(size))
    add_difference(found, "size", old_size, size);
  return found;
}

void check_paths(Problems& problems, const Record& wanted, std::span<const Record> records) {
  for (const Record& other : records) {
    if (other.name == wanted.name || normal_path(other.mount_point) != wanted.mount_point) continue;
    if (other.auto_mount || wanted.auto_mount) {
      problems.add(
          fmt::format("storage {} is already mounted at {}", other.name, wanted.mount_point),
          "Give another --mount-point, or detach that one.");
    } else {
      problems.note(fmt::format("Storage {} is mounted at {} too, so no workload can have both.",
                                other.name, wanted.mount_point));
    }
  }
}

/// A volume serves one claim.
void check_owner(Problems& problems, const Record& record, const State& state) {
  const Json& owner =
      at(kube::find_object(state.objects, volume_identity(record.volume)), "/spec/claimRef");
  const std::string claim = text_at(owner, "/namespace") + "/" + text_at(owner, "/name");
  if (owner.is_null() || claim == record.space + "/" + record.claim) return;
  problems.add(fmt::format("the volume {} belongs to the claim {}", record.volume, claim),
               "Give the storage, or the volume in its manifest, another name.");
}

}  // namespace

void check_conflicts(Problems& problems, const Spec& spec, const State& state,
                     std::span<const Json> objects) {
  const Record* attached = find_record(state.records, spec.record.name);
  Strings differences =
      attached == nullptr ? Strings() : record_differences(*attached, spec.record);
  for (const Json& wanted : objects) {
    const Json& old = kube::find_object(state.objects, wanted);
    if (old.is_null()) continue;
    const std::string name = text_at(old, "/kind") + " " + kube::name_of(old);
    // An instance can be resized, and upstream records its size in the wrong unit.
    const Strings found = object_differences(old, wanted, spec.type != filestore);
    if (kube::is_being_deleted(old)) {
      problems.add(name + " is still being removed",
                   "It goes once the pods that mounted it are deleted. Delete their workloads, or "
                   "attach under another name.");
    } else if (attached != nullptr) {
      append(differences, found);
    } else if (!found.empty()) {
      problems.add(name + " exists, with other settings",
                   join(found, "\n") + "\nUse another name, or remove it with kubectl.");
    }
  }
  if (!differences.empty()) {
    differences.erase(std::ranges::unique(differences).begin(), differences.end());
    problems.add(
        fmt::format("storage {} is attached, with other settings", spec.record.name),
        fmt::format("{}\nTo change it, first run `xpk storage detach {}`. That keeps the data.",
                    join(differences, "\n"), spec.record.name));
  }
  check_owner(problems, spec.record, state);
  if (attached == nullptr) check_paths(problems, spec.record, state.records);
}

}  // namespace xpk::storage
