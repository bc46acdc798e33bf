#include "xpk/backend/local/managers.hpp"

#include <regex>

#include <fmt/format.h>

#include "xpk/access/controllers.hpp"
#include "xpk/agent/main.hpp"
#include "xpk/backend/local/crds.hpp"
#include "xpk/backend/local/launch.hpp"
#include "xpk/base/data.hpp"
#include "xpk/base/yaml.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::backend::local {
namespace {

using namespace std::chrono_literals;

constexpr auto kueue_secret = "kueue-webhook-server-cert";

std::string pinned_version(const std::string& name) {
  return text_at(data::json("pins.yaml").at(name), "/version");
}

Path manifest_of(const Path& folder, const std::string& name) {
  return folder / fmt::format("{}-{}.yaml", name, pinned_version(name));
}

std::string advice_on(const Path& folder) {
  return fmt::format("`scripts/get-controllers {}` in xpk's source gets all four files.",
                     shell_quote(folder.string()));
}

/// One start of one manager.
struct Manager {
  const Site& site;
  const Path& folder;
  std::string name;
  int port = 0;  ///< Of its webhooks.

  /// Kueue insists on making its own certificate, for the name of its Service. JobSet would wait
  /// for its own at a fixed path in /tmp, and so it gets the API server's, which is for 127.0.0.1.
  bool makes_its_certificate() const { return name == "kueue"; }
  Path certificates() const { return site.folder / (name + "-certificates"); }
  Path config_file() const { return site.folder / (name + ".yaml"); }

  plan::Step start() const {
    return {
        .title = "Start the manager of " + name,
        .action = plan::StartDaemon{.daemon = site.daemon(name),
                                    .argv = {folder / name, "--config=" + config_file().string(),
                                             "--kubeconfig=" + site.context().kubeconfig.string(),
                                             "--zap-log-level=info"},
                                    .search_path = ""},
        .effect = plan::Effect::add};
  }

  /// The release's own, less all that listens beyond loopback or needs a pod around it.
  Json configuration(const std::string& stock) const {
    Json config = parse_yaml(stock, manifest_of(folder, name).string());
    config.merge_patch(
        {{"webhook", {{"host", "127.0.0.1"}, {"port", port}, {"certDir", certificates().string()}}},
         {"health", {{"healthProbeBindAddress", "0"}}},
         {"metrics", {{"bindAddress", "0"}}},
         {"leaderElection", {{"leaderElect", false}}},
         {"internalCertManagement", {{"enable", makes_its_certificate()}}}});
    if (name != "kueue") return config;
    config["namespace"] = access::kueue_controller.space;
    config["featureGates"]["VisibilityOnDemand"] = false;  // It needs a front proxy.
    return config;
  }

  void lead_to_loopback(Json& client_config) const {
    if (makes_its_certificate()) {
      client_config["service"]["port"] = port;
    } else {
      client_config = {
          {"url", server_url(std::to_string(port)) + text_at(client_config, "/service/path")},
          {"caBundle", agent::encode_base64(read_file(site.agent_folder().certificate()))}};
    }
  }

  /// Its configuration, and the call that installs the rest of its release.
  std::pair<Json, plan::Step> read_release() const {
    const Path manifest = manifest_of(folder, name);
    plan::Run apply = kube::kubectl(site.context(), {"apply", "--server-side", "--force-conflicts",
                                                     "--validate=false", "--filename=-"});
    std::string version = "none";
    std::string stock_config;
    for (Json& object : parse_yaml_stream(read_text_file(manifest), manifest.string())) {
      const std::string kind = kube::kind_of(object);
      stock_config += entry_at(object, "/data", "controller_manager_config.yaml");
      if (kind == "Deployment") version = access::installed_version(object);
      if (kind.empty() || kind == "Deployment" || kind == "APIService") continue;
      if (kind == "Service")
        object["spec"] = {{"type", "ExternalName"}, {"externalName", "127.0.0.1"}};
      if (kind.ends_with("WebhookConfiguration")) {
        for (Json& webhook : object["webhooks"]) lead_to_loopback(webhook["clientConfig"]);
      }
      if (!at(object, "/spec/conversion/webhook").is_null())
        lead_to_loopback(object["spec"]["conversion"]["webhook"]["clientConfig"]);
      apply.objects.push_back(std::move(object));
    }
    if (version != pinned_version(name) || stock_config.empty()) {
      throw Error(Fault::failure,
                  fmt::format("{} is not the manifest of {} {}", manifest.string(), name,
                              pinned_version(name)),
                  fmt::format("The version of its manager is {}. {}", version, advice_on(folder)));
    }
    return {configuration(stock_config),
            {.title = "Install " + name, .action = std::move(apply), .effect = plan::Effect::add}};
  }

  void configure(const Json& config) const {
    write_file(config_file(), to_yaml(config), 0600);
    remove_folder(certificates());
    make_private_folder(certificates());
  }

  /// The key comes first, since the manager looks only for the certificate.
  void give_certificate(const std::string& certificate, const std::string& key) const {
    write_file(certificates() / "tls.key", key, 0600);
    write_file(certificates() / "tls.crt", certificate, 0600);
  }

  /// It logs its version as it starts. One that was built without that has v0.0.0.
  void require_health() const {
    const process::Daemon daemon = site.daemon(name);
    const bool is_running = daemon.is_running();
    const std::string log = read_file(daemon.log());
    std::smatch logged;
    const std::string version =
        std::regex_search(log, logged, std::regex(R"re("gitVersion": ?"(v\d+\.\d+\.\d+))re"))
            ? logged.str(1)
            : "v0.0.0";
    const bool is_other = version != "v0.0.0" && version != pinned_version(name);
    if (is_running && !is_other) return;
    throw Error(Fault::failure,
                (folder / name).string() + (is_other ? fmt::format(" is {}, and xpk needs {}",
                                                                   version, pinned_version(name))
                                                     : " stopped as it started"),
                daemon.end_of_log() + "\n" + advice_on(folder));
  }
};

/// The webhooks of both managers have a say in a JobSet.
plan::Plan plan_probe(const Site& site) {
  Json jobset = kube::object(kube::jobset_api, "JobSet", "", kube::default_namespace);
  jobset["metadata"]["generateName"] = "probe-";
  jobset["spec"]["replicatedJobs"][0]["name"] = "job";
  jobset["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"]["containers"][0] = {
      {"name", "none"}, {"image", "none"}};
  plan::Run probe = kube::validate(site.context(), jobset);
  probe.argv.emplace_back("--validate=false");
  probe.retry = plan::Retry::never;
  return plan::Plan(
      {{.title = "Wait for the webhooks of JobSet and Kueue", .action = std::move(probe)}});
}

void await_webhooks(plan::Executor& executor, const Manager& jobset, const Manager& kueue) {
  const Site& site = kueue.site;
  // Not through kubectl, whose output goes into the log of the run.
  agent::Client client(
      agent::endpoint_of(site.agent_folder(), std::to_string(site.port().value_or(0))));
  const std::string path =
      fmt::format("/api/v1/namespaces/{}/secrets/{}", access::kueue_controller.space, kueue_secret);
  const plan::Plan probe = plan_probe(site);
  const process::Time deadline = executor.now() + 2min;
  for (bool has_certificate = false;;) {
    executor.pause(250ms);
    jobset.require_health();
    kueue.require_health();
    if (const Json secret = client.get(path);
        !has_certificate && !text_at(secret, "/data/tls.crt").empty()) {
      // In a pod, the kubelet would bring it.
      kueue.give_certificate(agent::decode_base64(text_at(secret, "/data/tls.crt")),
                             agent::decode_base64(text_at(secret, "/data/tls.key")));
      has_certificate = true;
    }
    const bool is_late = executor.now() > deadline;
    if (!has_certificate && is_late)
      throw Error(Fault::failure, "the manager of kueue has made no certificate",
                  site.daemon(kueue.name).end_of_log());
    if (!has_certificate) continue;
    const std::vector<plan::Outcome> outcomes =
        executor.attempt(probe, plan::Progress::Style::quiet);
    if (outcomes.front().answered()) return;
    if (is_late) plan::raise_failures(probe, outcomes);
  }
}

/// With nobody to answer them, a cluster that goes back to rehearsing would refuse every job.
void remove_webhooks(plan::Executor& executor, const Site& site) {
  executor.take_interrupt();
  plan::Plan plan;
  for (const char* name : managers) {
    for (const char* sort : {"mutating", "validating"}) {
      plan.add(
          {.title = "Remove a webhook",
           .action = kube::remove(site.context(), fmt::format("{}webhookconfigurations", sort), "",
                                  {fmt::format("{}-{}-webhook-configuration", name, sort)})});
    }
  }
  executor.attempt(plan, plan::Progress::Style::quiet);
}

void stop_managers(const Site& site) {
  for (const char* name : managers) site.daemon(name).stop();
}

}  // namespace

Path choose_managers(const Environment& environment, const Site& site,
                     const std::optional<std::string>& typed) {
  namespace fs = std::filesystem;
  Path folder = site.managers_folder();
  if (typed) {
    // A spec file makes a path of the word.
    folder = Path(*typed).filename() == built_in && !fs::exists(*typed)
                 ? Path()
                 : fs::weakly_canonical(fs::absolute(*typed));
  } else if (!site.runs_pods()) {
    const Path tools = environment.tools_folder();
    if (fs::exists(tools / managers[0]) || fs::exists(tools / managers[1]))
      folder = fs::absolute(tools);
  }
  if (site.runs_pods() && folder.empty() != site.managers_folder().empty()) {
    throw Error(Fault::usage,
                fmt::format("local cluster {} runs with {}, and keeps that sort of controllers",
                            site.name, describe_controllers(site.managers_folder())),
                "Leave --controllers out, or delete the cluster and make it again.");
  }
  if (folder.empty()) return folder;
  Strings missing;
  for (const char* name : managers) {
    if (!process::find_program(name, {{{"PATH", folder}}}))
      missing.push_back(fmt::format("the program {}", name));
    if (const Path file = manifest_of(folder, name); !fs::is_regular_file(file))
      missing.push_back(file.filename());
  }
  if (missing.empty()) return folder;
  throw Error(Fault::usage, fmt::format("{} lacks {}", folder.string(), join(missing)),
              advice_on(folder) + (site.runs_pods() ? "" : " --controllers built-in needs none."));
}

plan::Plan outline_managers(const Site& site, const Path& folder) {
  plan::Plan plan;
  if (folder.empty() ||
      (folder == site.managers_folder() && std::ranges::all_of(managers, [&](const char* name) {
         return site.daemon(name).is_running();
       })))
    return plan;
  for (const char* name : managers) {
    const std::string title = fmt::format("Install {}, with its webhooks on 127.0.0.1",
                                          manifest_of(folder, name).string());
    plan.then(plan::Plan({{.title = title, .action = plan::Milestone{}}}));
    plan.then(plan::Plan({Manager{site, folder, name}.start()}));
  }
  return plan;
}

void start_managers(plan::Executor& executor, const Site& site, const Path& folder) {
  const Manager jobset{site, folder, "jobset", free_port()};
  Manager kueue{site, folder, "kueue", jobset.port};
  while (kueue.port == jobset.port) kueue.port = free_port();
  const auto [jobset_config, install_jobset] = jobset.read_release();
  const auto [kueue_config, install_kueue] = kueue.read_release();
  stop_managers(site);
  jobset.configure(jobset_config);
  kueue.configure(kueue_config);
  // A new Secret has Kueue make a new certificate, so that none can be too old.
  plan::Plan plan({{.title = "Delete Kueue's old certificate",
                    .action = kube::remove(site.context(), "secret", access::kueue_controller.space,
                                           {kueue_secret})}});
  plan.then(plan::Plan({install_jobset, install_kueue}))
      .then(plan::Plan({await_crds(site.context())}));
  const Path certificate = site.agent_folder().certificate();
  jobset.give_certificate(read_file(certificate),
                          read_file(Path(certificate).replace_extension("key")));
  try {
    executor.run(plan.then(plan::Plan({jobset.start(), kueue.start()})),
                 plan::Progress::Style::quiet);
    await_webhooks(executor, jobset, kueue);
  } catch (const Error& error) {
    stop_managers(site);
    std::vector<Problem> problems = error.problems();
    if (!site.runs_pods()) {
      remove_webhooks(executor, site);
    } else if (folder != site.managers_folder()) {
      problems.push_back({"the cluster's own managers have been stopped",
                          "Run the command without --controllers to start them again."});
    }
    throw Error(error.fault(), std::move(problems));
  }
}

}  // namespace xpk::backend::local
