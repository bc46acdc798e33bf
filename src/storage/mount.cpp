#include "xpk/storage/mount.hpp"

#include <map>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/gcloud/buckets.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/storage/record.hpp"

namespace xpk::storage {
namespace {

/// Fills in what `source` names. False if it names neither a bucket nor a claim.
bool read_source(std::string_view source, Mount& mount) {
  const std::size_t scheme_end = source.find("://");
  const std::string scheme = lower(source.substr(0, scheme_end));
  const std::string_view rest = source.substr(scheme_end + 3);
  if (scheme == "pvc") {
    mount.claim = rest;
    return is_dns_name(rest);
  }
  mount.type = fuse.name;
  mount.bucket = rest.substr(0, rest.find('/'));
  mount.folder = normal_path("/" + std::string(rest.substr(mount.bucket.size()))).substr(1);
  // The driver splits its options at commas.
  return scheme == "gs" && gcloud::is_bucket_name(mount.bucket) && !contains(mount.folder, ",");
}

/// A DNS label that is near `wish` and that none of `volumes` has.
std::string free_volume_name(std::string wish, const Json& volumes) {
  constexpr std::size_t longest = 63;
  std::ranges::replace_if(wish, [](char c) { return c == '.' || c == '_'; }, '-');
  for (int number = 1;; ++number) {
    const std::string suffix = number == 1 ? "" : fmt::format("-{}", number);
    std::string name = wish.substr(0, longest - suffix.size());
    while (name.ends_with('-')) name.pop_back();
    name += suffix;
    const auto has_it = [&](const Json& volume) { return text_at(volume, "/name") == name; };
    if (std::ranges::none_of(volumes, has_it)) return name;
  }
}

Json bucket_source(const Mount& mount, bool is_on_host_network) {
  const std::string only = mount.folder.empty() ? "" : ",only-dir=" + mount.folder;
  Json attributes = {{"bucketName", mount.bucket},
                     {"mountOptions", "implicit-dirs" + only},
                     {"gcsfuseLoggingSeverity", "warning"}};
  if (is_on_host_network) attributes[own_account_attribute] = "true";
  return {{"driver", fuse.driver}, {"readOnly", mount.readonly}, {"volumeAttributes", attributes}};
}

/// Gives the name of the mount's volume.
std::string add_volume(Json& pod, const Mount& mount) {
  const bool is_on_host_network = flag_at(pod, "/hostNetwork");
  Json& volumes = pod["volumes"];
  if (mount.claim.empty()) {
    const std::string name = free_volume_name("gs-" + mount.bucket, volumes);
    volumes.push_back({{"name", name}, {"csi", bucket_source(mount, is_on_host_network)}});
    return name;
  }
  // The kubelet never starts a pod that has two volumes of one claim.
  for (Json& volume : volumes) {
    if (text_at(volume, "/persistentVolumeClaim/claimName") != mount.claim) continue;
    if (!mount.readonly) volume["persistentVolumeClaim"]["readOnly"] = false;
    return text_at(volume, "/name");
  }
  const std::string name =
      free_volume_name(mount.volume.empty() ? mount.claim : mount.volume, volumes);
  volumes.push_back(
      {{"name", name},
       {"persistentVolumeClaim", {{"claimName", mount.claim}, {"readOnly", mount.readonly}}}});
  return name;
}

void add_to_container(Json& container, const Mount& mount, const std::string& volume) {
  for (const Json& other : at(container, "/volumeMounts")) {
    if (normal_path(text_at(other, "/mountPath")) != mount.path) continue;
    throw Error(Fault::failure, fmt::format("{} cannot be mounted at {}", mount.origin, mount.path),
                fmt::format("Container {} needs that path for its volume {}.",
                            text_at(container, "/name"), text_at(other, "/name")));
  }
  container["volumeMounts"].push_back(
      {{"name", volume}, {"mountPath", mount.path}, {"readOnly", mount.readonly}});
}

/// They have GKE add the driver's sidecar. A limit of 0 is none.
void annotate(Json& pod_template, std::string_view type) {
  if (type == parallelstore.name)
    pod_template["metadata"]["annotations"]["gke-parallelstore/volumes"] = "true";
  if (type != fuse.name) return;
  pod_template["metadata"]["annotations"].update({{"gke-gcsfuse/volumes", "true"},
                                                  {"gke-gcsfuse/cpu-limit", "0"},
                                                  {"gke-gcsfuse/memory-limit", "0"},
                                                  {"gke-gcsfuse/ephemeral-storage-limit", "0"}});
}

}  // namespace

std::string normal_path(std::string_view path) {
  std::string normal = Path(path).lexically_normal().string();
  while (normal.starts_with("//")) normal.erase(0, 1);
  if (normal.size() > 1 && normal.ends_with('/')) normal.pop_back();
  return normal;
}

std::string check_mount_point(Problems& problems, std::string_view source, std::string_view path) {
  std::string normal = normal_path(trim(path));
  if (!normal.starts_with('/') || normal == "/" || contains(normal, ":") || has(normal, ',') ||
      one_line(normal) != normal) {
    problems.add(fmt::format("{} cannot be '{}'", source, path),
                 "Give an absolute path with no colon or comma, such as /data. In --mount, :ro "
                 "makes it read-only.");
  }
  return normal;
}

std::optional<Mount> check_mount(Problems& problems, std::string_view text) {
  const std::vector<std::string_view> parts = split(trim(text), ':');
  const std::string mode = parts.size() == 4 ? lower(parts[3]) : "rw";
  Mount mount{.origin = fmt::format("--mount {}", trim(text)), .readonly = mode == "ro"};
  if (parts.size() < 3 || parts.size() > 4 || !parts[1].starts_with("//") ||
      (mode != "ro" && mode != "rw") ||
      !read_source(fmt::format("{}:{}", parts[0], parts[1]), mount)) {
    problems.add(fmt::format("--mount cannot be '{}'", text),
                 "Give gs://BUCKET[/FOLDER]:/PATH or pvc://CLAIM:/PATH, with :ro after it for "
                 "read-only. Names are in lower case.");
    return std::nullopt;
  }
  mount.path = check_mount_point(problems, "the path of --mount", parts[2]);
  return mount;
}

void check_distinct_paths(Problems& problems, std::span<const Mount> mounts) {
  std::map<std::string, std::string> origins;
  for (const Mount& mount : mounts) {
    const auto [first, is_new] = origins.try_emplace(mount.path, mount.origin);
    if (is_new) continue;
    problems.add(
        fmt::format("{} and {} are both mounted at {}", first->second, mount.origin, mount.path),
        "Give one of them another path. Attached storage must be detached for that.");
  }
}

void add_mounts(Json& pod_template, std::span<const Mount> mounts, const Strings& containers) {
  if (containers.empty()) return;
  for (const Mount& mount : mounts) {
    annotate(pod_template, mount.type);
    Json& pod = pod_template["spec"];
    pod["serviceAccountName"] = kube::service_account;
    const std::string volume = add_volume(pod, mount);
    for (const char* list : {"initContainers", "containers"}) {
      if (!pod.contains(list)) continue;
      for (Json& container : pod[list]) {
        if (has(containers, text_at(container, "/name")))
          add_to_container(container, mount, volume);
      }
    }
  }
}

}  // namespace xpk::storage
