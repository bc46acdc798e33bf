#include "xpk/agent/node/setup.hpp"

#include <fmt/format.h>

#include "xpk/agent/api/resources.hpp"
#include "xpk/agent/payload.hpp"
#include "xpk/base/data.hpp"
#include "xpk/base/error.hpp"
#include "xpk/image/layer.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/storage/mount.hpp"

namespace xpk::agent {
namespace {

Json owner_of(const Json& object, const char* kind, Resource resource, const Fetch& fetch) {
  const Json& owner = at(object, "/metadata/ownerReferences/0");
  if (text_at(owner, "/kind") != kind) return nullptr;
  Json found = fetch(resource.path(kube::space_of(object), text_at(owner, "/name")));
  if (kube::uid_of(found) == text_at(owner, "/uid")) return found;
  throw Error(Fault::failure, fmt::format("its {} has been deleted", kind));
}

/// Puts `value` first in a list such as PYTHONPATH.
void prepend(std::string& list, const std::string& value, char separator) {
  list = list.empty() ? value : value + separator + list;
}

class PodPlanner {
 public:
  PodPlanner(Json pod, const Host& host, const Fetch& fetch, const std::optional<ApiAccess>& access)
      : pod_(std::move(pod)),
        host_(host),
        fetch_(fetch),
        own_(host.folder.pod(kube::space_of(pod_), kube::name_of(pod_))) {
    const Json job = owner_of(pod_, "Job", resource::jobs, fetch);
    const Json jobset = owner_of(job, "JobSet", resource::jobsets, fetch);
    gang_ = Gang::of(pod_, job, jobset);
    for (const Json* object : {&std::as_const(pod_), &job, &jobset}) {
      if (!object->is_null()) payload_ = Payload::of(*object);  // The outermost has it.
    }
    pod_["status"]["podIP"] = setup_.address = gang_.address_of(gang_.host);
    pod_["status"]["hostIP"] = "127.0.0.1";
    volumes_ = volumes_of(pod_, host.folder, fetch, access);
    if (!access) return;
    payload_.variables["KUBERNETES_SERVICE_HOST"] = "127.0.0.1";
    payload_.variables["KUBERNETES_SERVICE_PORT"] = std::to_string(access->port);
  }

  Setup plan() && {
    if (!payload_.root.empty() && !host_.isolation.has_sandbox())
      throw Error(Fault::failure, "an image's files can be the root only under bubblewrap");
    setup_.files.push_back(
        {own_ / "python/sitecustomize.py", std::string(data::text("agent/sitecustomize.py"))});
    setup_.files.push_back({own_ / "hosts", gang_.hosts_file()});
    // JAX takes the processes that have one boot id for one slice.
    setup_.files.push_back({own_ / "boot_id", fmt::format("{}-{}\n", gang_.uid, gang_.slice)});
    Aliases all_aliases;
    for (const char* list : {"/spec/initContainers", "/spec/containers"}) {
      for (const Json& container : at(pod_, list)) {
        Launch& launch = setup_.launches[text_at(container, "/name")] = launch_of(container);
        all_aliases.insert(launch.aliases.begin(), launch.aliases.end());
      }
    }
    for (auto& [name, volume] : volumes_) {
      for (File& file : volume.files) {
        // A batch job has its script and its list of nodes in a ConfigMap.
        if (!volume.holds_secrets && is_text(file.content))
          file.content = translate(file.content, all_aliases);
        setup_.files.push_back(std::move(file));
      }
    }
    return std::move(setup_);
  }

 private:
  Launch launch_of(const Json& container) {
    const Path own = host_.folder.container(kube::space_of(pod_), kube::name_of(pod_),
                                            text_at(container, "/name"));
    Launch launch{.variables = declared_variables(pod_, container, fetch_),
                  .folder = text_at(container, "/workingDir"),
                  .is_sandboxed = host_.isolation.has_sandbox(),
                  .has_input = flag_at(container, "/stdin")};
    launch.variables.merge(accelerator_variables(pod_, container, gang_));
    if (at(container, "/command").empty()) {
      throw Error(Fault::failure,
                  fmt::format("the container {} has no command, and no image gives it one here",
                              text_at(container, "/name")));
    }
    for (const char* list : {"/command", "/args"}) {
      for (const Json& word : at(container, list))
        launch.argv.push_back(expand(word.get_ref<const std::string&>(), launch.variables));
    }
    launch.folder =
        storage::normal_path("/" + (launch.folder.empty() ? payload_.folder : launch.folder));

    std::vector<Mount> mounts = mounts_of(container, volumes_, launch.variables);
    if (!payload_.archive.empty()) {
      launch.archive = host_.folder.apps() / Path(payload_.archive).filename();
      add_unless_taken(mounts, {.source = own / "app", .target = image::app_folder});
    }
    setup_.folders.push_back(own / "home");
    for (const Mount& mount : mounts) setup_.folders.push_back(mount.source);
    if (launch.is_sandboxed) {
      confine(launch, std::move(mounts), own);
    } else {
      leave_plain(launch, mounts, own);
    }
    return launch;
  }

  static void add_unless_taken(std::vector<Mount>& mounts, Mount mount) {
    if (std::ranges::count(mounts, mount.target, &Mount::target) == 0)
      mounts.push_back(std::move(mount));
  }

  /// Adds the variables that the container does not set itself, and what must hold whatever it
  /// sets. `home` and `python` are folders as it names them.
  void complete(Variables& variables, const std::string& home, const std::string& python) {
    variables.merge(Variables(payload_.variables));
    variables.merge(metadata_variables());
    variables.merge(Variables{{"PATH", host_.search_path},
                              {"HOME", home},
                              {"HOSTNAME", gang_.host},
                              {"PYTHONUNBUFFERED", "1"}});
    variables["JAX_PLATFORMS"] = "cpu";
    variables[cluster_variable] = host_.folder.root;
    variables["XPK_POD_ADDRESS"] = setup_.address;
    variables["XPK_LEADER_ADDRESS"] = gang_.address_of(gang_.leader);
    prepend(variables["PYTHONPATH"], python, ':');
    if (add_python_starters(variables["PATH"])) prepend(variables["PATH"], python, ':');
    // JAX would try to reach its peers through a proxy, and warns of any such variable.
    if (std::ranges::any_of(variables,
                            [](auto& entry) { return lower(entry.first).ends_with("_proxy"); })) {
      const std::string domain = gang_.subdomain.empty() ? "" : ",." + gang_.subdomain;
      prepend(
          variables.try_emplace("no_proxy", Environment{variables}.get("NO_PROXY")).first->second,
          "127.0.0.0/8" + domain, ',');
    }
  }

  /// Gives each name of Python on `search_path` a script that keeps our folder in PYTHONPATH.
  bool add_python_starters(const std::string& search_path) {
    const Path root = payload_.root.empty() ? "/" : payload_.root;
    const std::size_t before = setup_.files.size();
    for (const char* name : {"python", "python3"}) {
      if (std::ranges::any_of(split(search_path, ':'), [&](const Path& folder) {
            std::error_code absent;
            return exists(symlink_status(root / folder.relative_path() / name, absent));
          })) {
        setup_.files.push_back({own_ / "python" / name, data::program("agent/python.sh"), 0755});
      }
    }
    return setup_.files.size() > before;
  }

  void confine(Launch& launch, std::vector<Mount> mounts, const Path& own) {
    const bool is_image = !payload_.root.empty();
    const Path root = is_image ? payload_.root : "/";
    const std::string python = fmt::format("{}/python", sandbox_folder);
    const std::string home = is_image ? "/root" : fmt::format("{}/home", sandbox_folder);
    complete(launch.variables, home, python);

    const auto is_mounted = [&](const std::string& path) {
      return std::ranges::any_of(mounts,
                                 [&](auto& mount) { return is_within(path, mount.target); });
    };
    const auto add_private = [&](const char* name, const std::string& target) {
      setup_.folders.push_back(own / name);
      add_unless_taken(mounts, {.source = own / name, .target = target});
    };
    add_private("tmp", "/tmp");
    if (!is_image || !host_.isolation.has_overlays) add_private("home", home);
    std::error_code error;
    if (!is_mounted(launch.folder) &&
        !std::filesystem::exists(root / Path(launch.folder).relative_path(), error)) {
      add_private("work", launch.folder);
    }
    for (const std::string& folder : payload_.program_folders) {
      if (is_mounted(folder) && std::filesystem::exists(folder, error))
        add_unless_taken(mounts, {.source = folder, .target = folder, .is_read_only = true});
    }
    append(mounts, {{own_ / "python", python, true},
                    {own_ / "hosts", "/etc/hosts", true},
                    {own_ / "boot_id", "/proc/sys/kernel/random/boot_id", true}});
    if (is_image && std::filesystem::exists("/etc/resolv.conf", error))
      mounts.push_back({"/etc/resolv.conf", "/etc/resolv.conf", true});
    launch.argv = in_sandbox(host_.isolation,
                             {.root = root,
                              .host_name = gang_.host,
                              .folder = launch.folder,
                              .mounts = std::move(mounts),
                              .hidden = host_.folder.root.parent_path()},
                             launch.argv);
  }

  /// A plain process has no mounts and no host names, so the text that names them is changed.
  void leave_plain(Launch& launch, const std::vector<Mount>& mounts, const Path& own) {
    const auto plainly = [&](const Path& path) {
      return (host_.plain_path / path.lexically_relative(host_.folder.root)).string();
    };
    for (const Mount& mount : mounts) {
      if (!is_within(mount.target, "/dev")) launch.aliases[mount.target] = plainly(mount.source);
    }
    for (const std::string& peer : gang_.hosts) {
      for (const std::string& name : gang_.names_of(peer)) {
        if (name != peer) launch.aliases[name] = gang_.address_of(peer);
      }
    }
    for (std::string& word : launch.argv) word = translate(word, launch.aliases);
    for (auto& [name, value] : launch.variables) value = translate(value, launch.aliases);
    const std::string folder = translate(launch.folder, launch.aliases);
    launch.folder = folder == launch.folder ? (own / "work").string() : folder;
    setup_.folders.emplace_back(launch.folder);
    complete(launch.variables, plainly(own / "home"), plainly(own_ / "python"));
    launch.variables["XPK_SLICES"] = std::to_string(gang_.slices);
  }

  Json pod_;
  const Host& host_;
  const Fetch& fetch_;
  Path own_;  ///< The pod's folder.
  Gang gang_{};
  Payload payload_{};
  std::map<std::string, Volume> volumes_;
  Setup setup_{};
};

}  // namespace

Setup Setup::plan(Json pod, const Host& host, const Fetch& fetch,
                  const std::optional<ApiAccess>& access) {
  return PodPlanner(std::move(pod), host, fetch, access).plan();
}

void Setup::write(const Json& pod, const Folder& folder) const {
  for (const File& file : files) {
    std::filesystem::create_directories(file.path.parent_path());
    write_file(file.path, file.content, file.permissions);
  }
  for (const Path& path : folders) {
    if (!std::filesystem::exists(path)) std::filesystem::create_directories(path);  // Or a file.
  }
  for (const auto& [name, launch] : launches)
    launch.write(folder.container(kube::space_of(pod), kube::name_of(pod), name));
}

}  // namespace xpk::agent
