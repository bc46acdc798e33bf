#include "xpk/agent/node/gang.hpp"

#include <fmt/format.h>

#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/queueing/demand.hpp"

namespace xpk::agent {
namespace {

/// The host names of the pods of an indexed Job that start first.
Strings hosts_of(const std::string& job_name, const Json& job) {
  Strings hosts;
  for (std::int64_t index = 0; index < queueing::pods_at_once(job); ++index)
    hosts.push_back(fmt::format("{}-{}", job_name, index));
  return hosts;
}

}  // namespace

Gang Gang::of(const Json& pod, const Json& job, const Json& jobset) {
  Gang gang{.uid = kube::uid_of(pod),
            .space = kube::space_of(pod),
            .subdomain = text_at(pod, "/spec/subdomain"),
            .host = text_at(pod, "/spec/hostname")};
  if (gang.host.empty()) gang.host = kube::name_of(pod).substr(0, 63);
  if (!job.is_null()) {
    gang.uid = kube::uid_of(job);
    gang.hosts = hosts_of(kube::name_of(job), job);
  }
  // Each task of an array works alone.
  const bool is_alone =
      !has(gang.hosts, gang.host) || !at(job, "/spec/backoffLimitPerIndex").is_null();
  gang.slice_hosts = is_alone ? Strings{gang.host} : gang.hosts;
  gang.leader = gang.slice_hosts.front();

  const auto label = [&](const char* key) { return kube::label_of(pod, key); };
  if (!jobset.is_null()) {
    gang.uid = kube::uid_of(jobset);
    gang.hosts.clear();
  }
  for (const Json& replicated : at(jobset, "/spec/replicatedJobs")) {
    const std::string stem = kube::name_of(jobset) + "-" + text_at(replicated, "/name");
    const std::int64_t replicas = replicated.value("replicas", 1);
    for (std::int64_t index = 0; index < replicas; ++index)
      append(gang.hosts, hosts_of(fmt::format("{}-{}", stem, index), at(replicated, "/template")));
    if (is_alone || text_at(replicated, "/name") != label(kube::label::replicated_job)) continue;
    gang.leader = stem + "-0-0";
    gang.slice = parse_integer(label(kube::label::job_index)).value_or(0);
    gang.slices = replicas;
  }
  if (!has(gang.hosts, gang.host)) gang.hosts.push_back(gang.host);
  return gang;
}

std::string Gang::address_of(const std::string& name) const {
  // No part is 0 or 255, which keeps clear of 127.0.0.1 and of what looks like a network's own.
  constexpr std::size_t values = 254;
  const std::size_t hash = std::hash<std::string>()(uid + "/" + name);
  return fmt::format("127.{}.{}.{}", 1 + hash % values, 1 + hash / values % values,
                     1 + hash / values / values % values);
}

std::string Gang::full_name_of(const std::string& name) const {
  return subdomain.empty() ? name : name + "." + subdomain;
}

Strings Gang::names_of(const std::string& name) const {
  if (subdomain.empty()) return {name};
  const std::string in_space = full_name_of(name) + "." + space;
  return {in_space + ".svc.cluster.local", in_space + ".svc", in_space, full_name_of(name), name};
}

std::string Gang::hosts_file() const {
  std::string text = "127.0.0.1 localhost metadata.google.internal metadata\n::1 ip6-localhost\n";
  for (const std::string& name : hosts)
    text += fmt::format("{} {}\n", address_of(name), join(names_of(name), " "));
  return text;
}

}  // namespace xpk::agent
