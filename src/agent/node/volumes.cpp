#include "xpk/agent/node/volumes.hpp"

#include <fmt/format.h>

#include "xpk/agent/api/resources.hpp"
#include "xpk/base/error.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/storage/mount.hpp"
#include "xpk/storage/record.hpp"

namespace xpk::agent {
namespace {

/// `path` within `folder`, which no ".." can leave.
Path beneath(const Path& folder, const std::string& path) {
  const Path relative = Path(storage::normal_path("/" + path).substr(1));
  return relative.empty() ? folder : folder / relative;
}

/// The part of a bucket that gcsfuse shows, given its options.
Path bucket_folder(const Folder& folder, const std::string& bucket, const std::string& options) {
  Path whole = beneath(folder.volumes() / "buckets", bucket);
  constexpr std::string_view only = "only-dir=";
  for (const std::string_view option : split(options, ',')) {
    if (option.starts_with(only)) return beneath(whole, std::string(option.substr(only.size())));
  }
  return whole;
}

Path claim_folder(const Folder& folder, const std::string& space, const std::string& name,
                  const Fetch& fetch) {
  const std::string bound = text_at(fetch(resource::claims.path(space, name)), "/spec/volumeName");
  const Json volume = bound.empty() ? Json() : fetch(resource::volumes.path("", bound));
  const std::string handle = text_at(volume, "/spec/csi/volumeHandle");
  if (text_at(volume, "/spec/csi/driver") != storage::fuse.driver)
    return folder.volumes() / "claims" / space / name;
  Strings options = {text_at(volume, "/spec/csi/volumeAttributes/mountOptions")};
  for (const Json& option : at(volume, "/spec/mountOptions")) options.push_back(option);
  return bucket_folder(folder, std::string(split(handle, ':').front()), join(options, ","));
}

/// Adds the files of a ConfigMap, a Secret or the pod's own fields. A token is left out.
void add_files(Volume& volume, const Json& source, int usual_mode, const Json& pod,
               const Fetch& fetch) {
  const auto add = [&](const Json& item, std::string content) {
    volume.files.push_back({.path = beneath(volume.folder, text_at(item, "/path")),
                            .content = std::move(content),
                            .permissions = item.value("mode", usual_mode)});
  };
  for (const Json& item : at(source, "/downwardAPI/items"))
    add(item, downward_value(item, pod, {}));
  const bool is_secret = source.contains("secret");
  if (!is_secret && !source.contains("configMap")) return;
  volume.holds_secrets = volume.holds_secrets || is_secret;
  const Json& reference = at(source, is_secret ? "/secret" : "/configMap");
  const Variables content =
      (is_secret ? read_secret : read_config_map)(reference, kube::space_of(pod), fetch);
  if (at(reference, "/items").empty()) {
    for (const auto& [key, text] : content) add({{"path", key}}, text);
  }
  for (const Json& item : at(reference, "/items")) {
    const std::string key = text_at(item, "/key");
    if (content.contains(key)) {
      add(item, content.at(key));
    } else if (!flag_at(reference, "/optional")) {
      throw Error(Fault::failure, fmt::format("a volume references the missing key {}", key));
    }
  }
}

Volume volume_of(const Json& spec, const Json& pod, const Folder& folder, const Fetch& fetch) {
  const std::string space = kube::space_of(pod);
  if (const Json& claim = at(spec, "/persistentVolumeClaim"); !claim.is_null()) {
    return {.folder = claim_folder(folder, space, text_at(claim, "/claimName"), fetch),
            .is_read_only = flag_at(claim, "/readOnly")};
  }
  if (text_at(spec, "/csi/driver") == storage::fuse.driver) {
    const Json& attributes = at(spec, "/csi/volumeAttributes");
    return {.folder = bucket_folder(folder, text_at(attributes, "/bucketName"),
                                    text_at(attributes, "/mountOptions")),
            .is_read_only = flag_at(spec, "/csi/readOnly")};
  }
  if (spec.contains("hostPath")) {  // The host is a virtual node, and not this machine.
    return {.folder = beneath(folder.volumes() / "nodes" / text_at(pod, "/spec/nodeName"),
                              text_at(spec, "/hostPath/path"))};
  }
  Volume volume{.folder =
                    folder.pod(space, kube::name_of(pod)) / "volumes" / text_at(spec, "/name")};
  for (const char* kind : {"configMap", "secret", "downwardAPI", "projected"}) {
    if (!spec.contains(kind)) continue;
    volume.is_read_only = true;
    const int mode = spec[kind].value("defaultMode", 0644);
    add_files(volume, spec, mode, pod, fetch);
    for (const Json& source : at(spec, "/projected/sources"))
      add_files(volume, source, mode, pod, fetch);
  }
  return volume;
}

}  // namespace

std::map<std::string, Volume> volumes_of(const Json& pod, const Folder& folder, const Fetch& fetch,
                                         const std::optional<ApiAccess>& access) {
  std::map<std::string, Volume> volumes;
  for (const Json& spec : at(pod, "/spec/volumes")) {
    const std::string name = text_at(spec, "/name");
    // The API server adds that one, with the service account's token.
    if (!name.starts_with("kube-api-access-")) {
      volumes[name] = volume_of(spec, pod, folder, fetch);
    } else if (access) {
      const Path own = folder.pod(kube::space_of(pod), kube::name_of(pod)) / "volumes" / name;
      volumes[name] = {.folder = own,
                       .is_read_only = true,
                       .files = {{own / "token", access->token, 0600},
                                 {own / "ca.crt", access->certificate},
                                 {own / "namespace", kube::space_of(pod)}},
                       .holds_secrets = true};
    }
  }
  return volumes;
}

std::vector<Mount> mounts_of(const Json& container, const std::map<std::string, Volume>& volumes,
                             const Variables& variables) {
  std::vector<Mount> mounts;
  for (const Json& mount : at(container, "/volumeMounts")) {
    const auto volume = volumes.find(text_at(mount, "/name"));
    if (volume == volumes.end()) continue;
    const std::string part =
        text_at(mount, "/subPath") + expand(text_at(mount, "/subPathExpr"), variables);
    mounts.push_back({.source = beneath(volume->second.folder, part),
                      .target = storage::normal_path("/" + text_at(mount, "/mountPath")),
                      .is_read_only = volume->second.is_read_only || flag_at(mount, "/readOnly")});
  }
  return mounts;
}

}  // namespace xpk::agent
