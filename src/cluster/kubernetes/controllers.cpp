#include "xpk/cluster/kubernetes/controllers.hpp"

#include <fmt/format.h>

#include "xpk/base/data.hpp"
#include "xpk/base/version.hpp"
#include "xpk/cluster/kubernetes/sizing.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::cluster {
namespace {

struct Controller {
  std::string title;  ///< "Kueue".
  kube::Deployment deployment;

  std::string key() const { return lower(title); }
  Json pin() const { return data::json("pins.yaml").at(key()); }
  std::string version() const { return pin().at("version"); }
  std::string file_stem() const { return fmt::format("{}-{}", key(), version()); }

  /// The last object of its manifest.
  Json webhook() const {
    return kube::object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration",
                        key() + "-validating-webhook-configuration");
  }
};

Controller jobset() { return {.title = "JobSet", .deployment = access::jobset_controller}; }
Controller kueue() { return {.title = "Kueue", .deployment = access::kueue_controller}; }

/// The tool that manages a controller, such as Helm, if xpk does not.
std::string foreign_manager(const Contents& contents, const Controller& controller) {
  const Json& live = access::find_controller(contents.objects, controller.deployment);
  const Json& marked = live.is_null() ? contents.find(controller.webhook()) : live;
  std::string manager = kube::label_of(marked, kube::label::managed_by);
  if (manager == "kustomize") manager.clear();  // The stock manifests may say so.
  const bool is_elsewhere = live != contents.find(controller.deployment.identity());
  return manager.empty() && is_elsewhere ? "another tool" : manager;
}

/// Cluster Toolkit taints the pool in which the controllers have to run.
Json toolkit_tolerations() {
  return Json::array({kube::toleration("components.gke.io/gke-managed-components", "true")});
}

/// Plans for one controller, each step after the last.
class Upkeep {
 public:
  Upkeep(Draft& draft, const Spec& spec, Controller controller, plan::StepIds after)
      : draft_(draft),
        spec_(spec),
        controller_(std::move(controller)),
        live_(access::find_controller(draft.contents.objects, controller_.deployment)),
        installed_(access::installed_version(live_)),
        steps_{draft.plan, std::move(after)} {}

  /// Kueue's controller takes its finalizers off what is deleted, so it is the last to go.
  void remove_old_kueue() {
    std::string loss = loss_of_kueue();
    const Json pin = controller_.pin();
    for (const Json& kinds : pin.at("kinds")) {
      Strings arguments = {"delete", "customresourcedefinitions", "--ignore-not-found",
                           "--timeout=150s"};
      for (const Json& kind : kinds) {
        arguments.push_back(fmt::format("{}.{}", text_at(kind, ""), kube::kueue_group));
      }
      steps_.add("Delete Kueue's " + join(kinds.get<Strings>()),
                 kube::kubectl(draft_.context, arguments), plan::Effect::destroy,
                 std::exchange(loss, ""));
    }
    const auto& [space, name] = controller_.deployment;
    steps_.add("Delete Kueue " + installed_,
               kube::remove(draft_.context, "deployment", space, {name}), plan::Effect::destroy);
    std::erase_if(draft_.contents.objects, [](const Json& object) {
      return text_at(object, "/apiVersion").starts_with(kube::kueue_group);
    });
    draft_.contents.claims.clear();
    installed_.clear();
    is_absent_ = true;
  }

  /// Returns whether it installs the pinned release.
  bool keep_up(std::optional<Size> size) {
    if (const std::string manager = foreign_manager(draft_.contents, controller_);
        !manager.empty()) {
      if (is_older(installed_, controller_.version())) {
        draft_.plan.note(fmt::format("{} stays at {}, because {} manages it. xpk would install {}.",
                                     controller_.title, installed_, manager,
                                     controller_.version()));
      }
      return false;
    }
    const bool installs =
        is_absent_ || is_older(installed_, controller_.version()) || (size && was_cut_short());
    if (installs) install();
    const bool is_patched = patch(size, installs);
    if (installs || is_patched || !kube::condition_holds(live_, "Available")) {
      steps_.add("Wait for " + controller_.title,
                 controller_.deployment.await_rollout(draft_.context, std::chrono::minutes(10)));
    }
    return installs;
  }

  const plan::StepIds& last() const { return steps_.last; }

 private:
  std::string loss_of_kueue() const {
    const Contents& contents = draft_.contents;
    Strings names;
    for (const Claim& claim : contents.claims) names.push_back(claim.name);
    return fmt::format(
        "Kueue {} cannot be upgraded in place. It is deleted with all its objects, in all "
        "namespaces:\n"
        "  {}, of which xpk makes only its own again;\n  {}{}.",
        installed_,
        count_of(std::ssize(contents.all("ClusterQueue")) + std::ssize(contents.all("LocalQueue")),
                 "queue"),
        count_of(std::ssize(names), "unfinished workload"),
        names.empty()
            ? ""
            : fmt::format(" ({}). Their pods stop, and their jobs queue again", some_of(names)));
  }

  /// Whether an earlier install got as far as the Deployment, but neither to the end of the
  /// manifest nor to the sizing.
  bool was_cut_short() const {
    return installed_ == controller_.version() && Size::of(live_).requests.cpus < 1 &&
           draft_.contents.find(controller_.webhook()).is_null();
  }

  void install() {
    const std::string location =
        manifest_location(spec_, controller_.file_stem(), text_at(controller_.pin(), "/url"));
    const bool upgrades = is_older(installed_, controller_.version());
    steps_.add(upgrades ? fmt::format("Upgrade {} from {} to {}", controller_.title, installed_,
                                      controller_.version())
                        : fmt::format("Install {} {}", controller_.title, controller_.version()),
               kube::apply_release(draft_.context, location),
               upgrades ? plan::Effect::change : plan::Effect::add);
  }

  bool patch(std::optional<Size> wanted, bool installs) {
    Json patch;
    const Size live = Size::of(live_);
    if (wanted) {
      if (fit_into(*wanted, Amounts::parse(draft_.contents.default_node_room))) {
        draft_.plan.note(
            fmt::format("{} should have more than a node of the default pool can give, so it asks "
                        "for {:g} CPUs and {:.0f} MiB. A cluster of this size is better off with a "
                        "larger --default-pool-cpu-machine-type.",
                        controller_.title, wanted->requests.cpus, wanted->requests.memory_mib));
      }
      patch = at_least(*wanted, live, /*keeps_unlimited=*/!installs).patch();
      if (!installs && patch == live.patch()) return false;
    } else if (installs && !live_.is_null()) {
      patch = live.patch();  // The manifest would take back what it was given by hand.
    }
    if (is_absent_ && is_from_toolkit())
      patch["spec"]["template"]["spec"]["tolerations"] = toolkit_tolerations();
    if (patch.is_null()) return false;
    steps_.add("Size the controller of " + controller_.title,
               kube::patch(draft_.context, controller_.deployment.identity(), patch),
               plan::Effect::change);
    return true;
  }

  bool is_from_toolkit() const {
    return spec_.scope == Scope::toolkit ||
           access::Records::among(draft_.contents.objects, spec_.name).names_toolkit();
  }

  Draft& draft_;
  const Spec& spec_;
  Controller controller_;
  Json live_;
  std::string installed_;
  bool is_absent_ = live_.is_null();
  plan::Chain steps_;
};

}  // namespace

std::vector<Json> controller_objects() {
  return {jobset().deployment.identity(), jobset().webhook(), kueue().deployment.identity(),
          kueue().webhook()};
}

void check_manifests_folder(Problems& problems, const Spec& spec) {
  const auto require = [&](const std::string& stem, const Json& pin) {
    std::error_code unreadable;
    if (std::filesystem::is_regular_file(manifest_location(spec, stem, ""), unreadable)) return;
    problems.add(
        fmt::format("--manifests-dir {} has no file {}.yaml", spec.manifests_folder.string(), stem),
        fmt::format("Save {} under that name.", text_at(pin, "/url")));
  };
  const Json pins = data::json("pins.yaml");
  for (const Controller& controller : {jobset(), kueue()})
    require(controller.file_stem(), controller.pin());
  for (const std::string& key : spec.gpus.installers)
    require(key, pins.at("gpu_installers").at(key));
  if (spec.features.diagnostics) {
    const Json& pin = at(pins, "/diagnostics/cert_manager");
    require("cert-manager-" + text_at(pin, "/version"), pin);
  }
}

std::string manifest_location(const Spec& spec, const std::string& stem, const std::string& url) {
  return spec.manifests_folder.empty() ? url : (spec.manifests_folder / (stem + ".yaml")).string();
}

bool must_reinstall_kueue(const Contents& contents) {
  const Json& live = contents.find(kueue().deployment.identity());
  return foreign_manager(contents, kueue()).empty() &&
         is_older(access::installed_version(live), text_at(kueue().pin(), "/upgrades_from"));
}

plan::StepIds add_controllers(Draft& draft, const Spec& spec, std::int64_t nodes,
                              plan::StepIds after) {
  // JobSet comes first. Kueue looks for its CRD, and Kueue's webhooks refuse new pods while it
  // starts.
  Upkeep first(draft, spec, jobset(), std::move(after));
  first.keep_up(spec.scope == Scope::adapt ? std::nullopt
                                           : std::optional(jobset_size(spec, nodes)));

  Upkeep second(draft, spec, kueue(), first.last());
  if (must_reinstall_kueue(draft.contents)) second.remove_old_kueue();
  if (second.keep_up(kueue_size(spec, nodes))) {
    draft.contents.kueue = access::KueueApi::newest();
  } else if (draft.contents.kueue.version.empty()) {
    throw Error(Fault::failure, "the cluster's Kueue serves no API version that xpk knows",
                "Mend that install, or delete its Deployment so that xpk installs its own.");
  }
  return second.last();
}

std::vector<Json> basic_objects() {
  std::vector<Json> objects = data::json("manifests/priorities.yaml");
  objects.push_back(data::json("manifests/storage_crd.yaml"));
  return objects;
}

plan::StepIds add_basics(Draft& draft, plan::StepIds after) {
  return draft.supply("Add the priority classes and the Storage CRD", basic_objects(),
                      std::move(after));
}

}  // namespace xpk::cluster
