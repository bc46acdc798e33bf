#include "xpk/backend/kind/kind.hpp"

#include <array>

#include <fmt/format.h>

#include "xpk/base/quantity.hpp"
#include "xpk/base/suggestions.hpp"
#include "xpk/cluster/delete.hpp"
#include "xpk/cluster/kubernetes/controllers.hpp"
#include "xpk/cluster/kubernetes/queues.hpp"
#include "xpk/kube/replies.hpp"

namespace xpk::backend {
namespace {

constexpr auto start_docker =
    "kind needs Docker or Podman. Start it, and check that you may use it.";

constexpr auto kind_rules = std::to_array<plan::ErrorRule>({
    {"already exist for a cluster", plan::ErrorKind::already_exists},
    {"failed to pull image", plan::ErrorKind::other,
     "Each release of kind lists the Kubernetes versions that it has images for."},
    {"failed to list", plan::ErrorKind::other, start_docker},
    {"failed to get docker info", plan::ErrorKind::other, start_docker},
});

/// kind reports its progress there too.
std::string complaint_of_kind(std::string_view err) {
  const std::size_t start = err.find("ERROR: ");
  return std::string(start == std::string_view::npos ? err : err.substr(start));
}

constexpr plan::Program kind_program = {
    .install_hint = "See https://kind.sigs.k8s.io/docs/user/quick-start/#installation",
    .complaint = complaint_of_kind,
    .rules = kind_rules,
};

plan::Run kind(const Strings& arguments) {
  plan::Run run{.argv = {"kind"}, .program = &kind_program};
  append(run.argv, arguments);
  return run;
}

plan::Step list_clusters() {
  return {.title = "List the kind clusters", .action = kind({"get", "clusters"})};
}

Strings read_names(Run& run) {
  const plan::Outcome reply = run.executor().read(list_clusters());
  Strings names;
  for (const std::string_view line : lines(reply.out)) {
    if (!trim(line).empty()) names.emplace_back(trim(line));
  }
  return names;
}

plan::Step create_kind_cluster(const std::string& name, const std::string& node_image) {
  plan::Run run = kind({"create", "cluster", "--name=" + name});
  if (!node_image.empty()) run.argv.push_back("--image=" + node_image);
  run.deadline = std::chrono::minutes(30);  // It may have to download a gigabyte.
  return {.title = "Create kind cluster " + name,
          .action = std::move(run),
          .effect = plan::Effect::add};
}

plan::Plan plan_contents(const cluster::Spec& spec, const cluster::Contents& contents,
                         const kube::Context& context) {
  cluster::Draft draft{.context = context, .contents = contents};
  plan::StepIds ready = cluster::add_controllers(draft, spec, contents.nodes, {});
  append(ready, cluster::add_basics(draft, {}));
  cluster::add_records(draft, spec, {.vms = 1}, ready);
  plan::Plan steps;  // Without the notes, whose advice is for GKE.
  for (const plan::Step& step : draft.plan.steps()) steps.add(step);
  return steps;
}

}  // namespace

std::string check_kind_version(Problems& problems, std::string_view version) {
  const std::string text = lower(trim(version));
  if (text.empty()) return "";
  const std::string number = text.substr(text.starts_with('v') ? 1 : 0);
  // kind's release notes give each image with its digest.
  const std::vector<std::string_view> parts = split(split(number, '@').front(), '.');
  if (parts.size() != 3 ||
      !std::ranges::all_of(parts, [](auto part) { return parse_integer(part) >= 0; })) {
    problems.add(fmt::format("--k8s-version cannot be '{}'", version),
                 "Give all three numbers, as in 1.34.0.");
  }
  return "kindest/node:v" + number;
}

cluster::Spec Kind::spec(const Path& manifests_folder, double cpus, double mebibytes) const {
  return {.name = target_.cluster,
          .scope = cluster::Scope::adapt,
          .device = {.name = "kind",
                     .device_type = "kind",
                     .family = "kind",
                     .kind = hardware::Kind::cpu,
                     .chips_per_vm = std::max(static_cast<int>(cpus), 1),
                     .machine_type = ""},
          .memory_limit = fmt::format("{}Mi", static_cast<std::int64_t>(mebibytes)),
          .manifests_folder = manifests_folder};
}

cluster::Contents Kind::observe_contents(plan::Executor& executor, const access::Link& link,
                                         cluster::Spec& sized) const {
  // The nodes are containers of one machine, and each reports all that it has.
  const Json node = kube::first_item_of(executor.read(kube::get_a_node(link.context, "")));
  const Json& room = at(node, "/status/allocatable");
  const auto cpus = parse_quantity(text_at(room, "/cpu"));
  const auto bytes = parse_quantity(text_at(room, "/memory"));
  if (!cpus || !bytes) {
    throw Error(
        Fault::failure, fmt::format("kind cluster {} has no node yet", link.cluster),
        fmt::format(
            "Run the same command again, or start afresh after `xpk kind delete --cluster {}`.",
            link.cluster));
  }
  sized = spec(sized.manifests_folder, *cpus, *bytes / mebibyte);
  cluster::Contents contents = cluster::observe_contents(executor, link.context, sized, {});
  // Here the controllers share their node with the jobs.
  constexpr double share = 0.125;
  contents.default_node_room = {{"cpu", fmt::format("{:.3f}", *cpus * share)},
                                {"memory", fmt::format("{:.0f}", *bytes * share)}};
  return contents;
}

flow::Provisioned Kind::provision(Run& run, const cluster::Spec& asked) {
  if (!node_image_) return Context::provision(run, asked);
  const std::string& name = target_.cluster;
  const bool is_new = run.observe(true, [&] { return !has(read_names(run), name); });
  plan::Plan start;
  if (is_new) {
    start.add(create_kind_cluster(name, *node_image_));
    start.note("The queue's CPUs and memory are examples. A real run reads them from the node.");
    run.assume_the_rest();
  } else {
    if (!node_image_->empty()) run.note("The cluster exists, and keeps its version of Kubernetes.");
    start.add({.title = "Fetch the credentials of kind cluster " + name,
               .action = kind({"export", "kubeconfig", "--name=" + name})});
  }
  run.perform(is_new ? start : plan::Plan(), [&] {
    const Descriptor lock = run.connector().lock_kubeconfig();  // kind writes it.
    run.executor().run(start, is_new ? plan::Progress::Style::steps : plan::Progress::Style::quiet);
  });
  cluster::Spec sized = asked;
  const auto [link, contents] = observe(
      run, cluster::Contents{.nodes = 1},
      [&](const access::Link& trial) { return observe_contents(run.executor(), trial, sized); });
  const plan::Plan plan = plan_contents(sized, contents, link.context);
  return {.spec = sized,
          .link = link,
          .has_changed = is_new || !plan.empty(),
          .is_declined = !run.apply(plan)};
}

plan::Plan Kind::plan_removal(Run& run) {
  const std::string& name = target_.cluster;
  std::optional<Strings> holdings;
  run.observe([&] {
    if (const Strings names = read_names(run); !has(names, name)) {
      throw Error(Fault::failure, "there is no kind cluster " + name,
                  did_you_mean(nearest(name, names), "`xpk kind list` shows all."));
    }
    if (run.skips_questions()) return;
    try {
      connect(run, [&](const access::Link& trial) {
        holdings = cluster::observe_holdings(run.executor(), trial.context);
      });
    } catch (const Error& error) {  // One that is broken must still be deletable.
      run.warn(error);
    }
  });
  return plan::Plan({{.title = "Delete kind cluster " + name,
                      .action = kind({"delete", "cluster", "--name=" + name}),
                      .effect = plan::Effect::destroy,
                      .loss = cluster::loss_of_cluster(name, holdings)}});
}

std::vector<gcloud::Cluster> Kind::list(Run& run) {
  run.stop_unless_real(plan::Plan({list_clusters()}));
  std::vector<gcloud::Cluster> clusters;
  for (const std::string& name : read_names(run))
    clusters.push_back({.ref = {.project = "", .location = "", .name = name}});
  return clusters;
}

}  // namespace xpk::backend
