#include "xpk/access/connector.hpp"

#include <fmt/format.h>

#include "xpk/gcloud/container.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::access {
namespace {

using plan::ErrorKind;

bool is_connection_failure(ErrorKind kind) {
  return kind == ErrorKind::unreachable || kind == ErrorKind::unavailable ||
         kind == ErrorKind::timed_out || kind == ErrorKind::unauthenticated ||
         kind == ErrorKind::kubeconfig;
}

Link link_to(const gcloud::ClusterRef& cluster, bool on_trial = false) {
  return {.cluster = cluster.name,
          .context = {.name = cluster.context(), .on_trial = on_trial},
          .gke = cluster};
}

}  // namespace

Link Link::assumed(const Target& target) {
  if (!target.place)
    return {.cluster = target.cluster, .context = target.context, .abilities = target.abilities};
  return link_to(
      {.project = target.place->project, .location = target.place->region, .name = target.cluster});
}

std::string Link::flags() const {
  if (gke)
    return fmt::format("--cluster={} --project={} --zone={}", cluster, gke->project, gke->location);
  return fmt::format(
      "--cluster={} {}", cluster,
      abilities.has_controllers ? "--context=" + shell_quote(context.name) : abilities.flag);
}

Connector::Connector(plan::Executor& executor, std::vector<Path> kubeconfig_files,
                     std::optional<Path> lock_folder)
    : executor_(executor),
      kubeconfig_files_(std::move(kubeconfig_files)),
      lock_folder_(std::move(lock_folder)) {}

Link Connector::connect(const Target& target, const FirstReads& first_reads) {
  if (!target.place) {
    if (!has_context(target.context.name)) {
      throw Error(Fault::failure,
                  fmt::format("the kubeconfig has no context '{}'", target.context.name),
                  "`kubectl config get-contexts` lists them.");
    }
    Link trial = Link::assumed(target);
    trial.context.on_trial = true;
    first_reads(trial);
    return Link::assumed(target);
  }
  const gcloud::Place& place = *target.place;
  for (const std::string& location : place.locations()) {
    const gcloud::ClusterRef cluster{
        .project = place.project, .location = location, .name = target.cluster};
    if (!has_context(cluster.context())) continue;
    if (auto link = try_context(cluster, first_reads)) return *link;
    break;  // The regional cluster of that name would be another cluster.
  }
  const gcloud::Cluster found = gcloud::require_cluster(executor_, place, target.cluster);
  const bool is_elsewhere = !has(place.locations(), found.ref.location);
  Link link = is_elsewhere ? connect(found, first_reads) : reconnect(found, first_reads);
  if (is_elsewhere) link.moved_to = found.moved_from(place);
  return link;
}

Link Connector::connect(const gcloud::Cluster& cluster, const FirstReads& first_reads) {
  if (has_context(cluster.ref.context())) {
    if (auto link = try_context(cluster.ref, first_reads)) return *link;
  }
  return reconnect(cluster, first_reads);
}

Link Connector::reconnect(const gcloud::Cluster& cluster, const FirstReads& first_reads) {
  if (cluster.has_dns_endpoint) {
    try {
      fetch_credentials(cluster.ref, true);
      if (auto link = try_context(cluster.ref, first_reads)) return *link;
    } catch (const plan::StepError& error) {
      // The DNS endpoint needs a permission and a gcloud that the IP endpoint does not.
      if (error.kind() == ErrorKind::missing_program) throw;
    }
  }
  fetch_credentials(cluster.ref, false);
  Link link = link_to(cluster.ref);
  first_reads(link);
  make_current(link.context);
  return link;
}

std::optional<Link> Connector::try_context(const gcloud::ClusterRef& cluster,
                                           const FirstReads& first_reads) {
  try {
    first_reads(link_to(cluster, /*on_trial=*/true));
  } catch (const plan::StepError& error) {
    if (is_connection_failure(error.kind())) return std::nullopt;
    throw;
  }
  Link link = link_to(cluster);
  make_current(link.context);
  return link;
}

void Connector::fetch_credentials(const gcloud::ClusterRef& cluster, bool through_dns) {
  const Descriptor lock = lock_kubeconfig();
  executor_.read(gcloud::get_credentials(cluster, through_dns));
}

bool Connector::has_context(const std::string& cluster, const gcloud::Place& place) const {
  return std::ranges::any_of(place.locations(), [&](const std::string& location) {
    return has_context(
        gcloud::ClusterRef{.project = place.project, .location = location, .name = cluster}
            .context());
  });
}

bool Connector::has_context(const std::string& name) const {
  const Descriptor lock = lock_kubeconfig();
  return read_kubeconfig().namespaces.contains(name);
}

void Connector::make_current(const kube::Context& context) {
  if (keeps_current_context) return;
  const Descriptor lock = lock_kubeconfig();
  kube::Kubeconfig config = read_kubeconfig();
  const std::string& space = config.namespaces[context.name];
  const bool reset_namespace = !space.empty() && space != kube::default_namespace;
  if (config.current == context.name && !reset_namespace) return;
  executor_.run(kube::make_current(context, reset_namespace), plan::Progress::Style::quiet);
}

Descriptor Connector::lock_kubeconfig() const {
  if (!lock_folder_) return Descriptor();
  // Runs with kubeconfigs of their own seldom wait for each other, and the files stay few.
  constexpr std::size_t lock_files = 64;
  const std::size_t hash =
      std::filesystem::hash_value(std::filesystem::absolute(kubeconfig_files_.front()));
  return lock_file(*lock_folder_ / fmt::format("kubeconfig-{}.lock", hash % lock_files));
}

}  // namespace xpk::access
