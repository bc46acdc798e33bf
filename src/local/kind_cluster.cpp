#include "xpk/local/kind_cluster.hpp"

#include <array>

#include <fmt/format.h>

#include "xpk/base/quantity.hpp"
#include "xpk/cluster/kubernetes/basics.hpp"
#include "xpk/cluster/kubernetes/controllers.hpp"
#include "xpk/cluster/kubernetes/queues.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"

namespace xpk::local {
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

cluster::Spec kind_spec(const std::string& name, const Path& manifests_folder, double cpus,
                        double bytes) {
  return {.name = name,
          .scope = cluster::Scope::adapt,
          .device = {.name = "kind",
                     .device_type = "kind",
                     .family = "kind",
                     .kind = hardware::Kind::cpu,
                     .chips_per_vm = std::max(static_cast<int>(cpus), 1),
                     .machine_type = ""},
          .memory_limit = fmt::format("{}Mi", static_cast<std::int64_t>(bytes / mebibyte)),
          .manifests_folder = manifests_folder};
}

}  // namespace

plan::Step list_kind_clusters() {
  return {.title = "List the kind clusters", .action = kind({"get", "clusters"})};
}

Strings kind_clusters_in(const plan::Outcome& reply) {
  Strings names;
  for (const std::string_view line : lines(reply.out)) {
    if (!trim(line).empty()) names.emplace_back(trim(line));
  }
  return names;
}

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

plan::Step create_kind_cluster(const std::string& name, const std::string& node_image) {
  plan::Run run = kind({"create", "cluster", "--name=" + name});
  if (!node_image.empty()) run.argv.push_back("--image=" + node_image);
  run.deadline = std::chrono::minutes(30);  // It may have to download a gigabyte.
  return {.title = "Create kind cluster " + name,
          .action = std::move(run),
          .effect = plan::Effect::add};
}

plan::Step export_kind_context(const std::string& name) {
  return {.title = "Fetch the credentials of kind cluster " + name,
          .action = kind({"export", "kubeconfig", "--name=" + name})};
}

plan::Step delete_kind_cluster(const std::string& name, std::string loss) {
  return {.title = "Delete kind cluster " + name,
          .action = kind({"delete", "cluster", "--name=" + name}),
          .effect = plan::Effect::destroy,
          .loss = std::move(loss)};
}

KindState KindState::assumed(const std::string& name, const Path& manifests_folder) {
  return {.spec = kind_spec(name, manifests_folder, 4, 8192 * mebibyte), .contents = {.nodes = 1}};
}

KindState KindState::observe(plan::Executor& executor, const access::Link& link,
                             const Path& manifests_folder) {
  // The nodes are containers of one machine, and each reports all that it has.
  const Json node = kube::first_item_of(executor.read(kube::get_a_node(link.context, "")));
  const Json& room = at(node, "/status/allocatable");
  const auto cpus = parse_quantity(text_at(room, "/cpu"));
  const auto bytes = parse_quantity(text_at(room, "/memory"));
  if (!cpus || !bytes) {
    throw Error(Fault::failure, fmt::format("kind cluster {} has no node yet", link.cluster),
                "Run the same command again, or start afresh after `xpk kind delete`.");
  }
  KindState state{.spec = kind_spec(link.cluster, manifests_folder, *cpus, *bytes), .contents = {}};
  state.contents = cluster::observe_contents(executor, link.context, state.spec, {});
  // Here the controllers share their node with the jobs.
  constexpr double share = 0.125;
  state.contents.default_node_room = {{"cpu", fmt::format("{:.3f}", *cpus * share)},
                                      {"memory", fmt::format("{:.0f}", *bytes * share)}};
  return state;
}

plan::Plan KindState::plan(const kube::Context& context) const {
  cluster::Draft draft{.context = context, .contents = contents};
  plan::StepIds ready = cluster::add_controllers(draft, spec, contents.nodes, {});
  append(ready, cluster::add_basics(draft, {}));
  cluster::add_records(draft, spec, {.vms = 1}, ready);
  plan::Plan steps;  // Without the notes, whose advice is for GKE.
  for (const plan::Step& step : draft.plan.steps()) steps.add(step);
  return steps;
}

}  // namespace xpk::local
