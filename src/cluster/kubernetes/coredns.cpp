#include "xpk/cluster/kubernetes/coredns.hpp"

#include <cctype>

#include <fmt/format.h>

#include "xpk/base/data.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::cluster {
namespace {

constexpr auto system_namespace = "kube-system";

kube::Deployment coredns() { return {.space = system_namespace, .name = "coredns"}; }

/// In the order in which they must stop: the autoscaler would bring the other back.
std::vector<kube::Deployment> gke_dns() {
  return {{.space = system_namespace, .name = "kube-dns-autoscaler"},
          {.space = system_namespace, .name = "kube-dns"}};
}

Json gke_dns_object(const std::string& kind) {
  return kube::object("v1", kind, "kube-dns", system_namespace);
}

[[noreturn]] void refuse_dns_setting(std::string_view text) {
  throw Error(Fault::failure,
              fmt::format("cannot carry '{}' over from kube-dns to CoreDNS", one_line(text)),
              "Mend it with `kubectl edit configmap kube-dns --namespace=kube-system`.");
}

Json dns_setting(const Json& config_map, std::string_view key) {
  const std::string text = entry_at(config_map, "/data", key);
  if (trim(text).empty()) return {};
  Json setting = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!setting.is_structured()) refuse_dns_setting(text);
  return setting;
}

/// Names and addresses, as words of a Corefile.
std::string corefile_words(const Json& list) {
  Strings words;
  for (const Json& item : list) {
    const std::string& word = words.emplace_back(text_at(item, ""));
    const auto is_plain = [](unsigned char c) {
      return std::isalnum(c) != 0 || has(std::string_view(".:-_[]"), c);
    };
    if (word.empty() || !std::ranges::all_of(word, is_plain)) refuse_dns_setting(item.dump());
  }
  return join(words, " ");
}

std::string corefile(const Json& kube_dns_config) {
  const std::string upstreams = corefile_words(dns_setting(kube_dns_config, "upstreamNameservers"));
  std::string text = fmt::format(R"(.:53 {{
    errors
    health {{
        lameduck 5s
    }}
    ready
    kubernetes cluster.local in-addr.arpa ip6.arpa {{
        fallthrough in-addr.arpa ip6.arpa
    }}
    prometheus :9153
    forward . {}
    cache 30
    loop
    reload
    loadbalance
}}
)",
                                 upstreams.empty() ? "/etc/resolv.conf" : upstreams);
  const Json stub_domains = dns_setting(kube_dns_config, "stubDomains");
  for (const auto& [domain, servers] : stub_domains.items()) {
    text += fmt::format("{}:53 {{\n    errors\n    forward . {}\n    cache 30\n    loop\n}}\n",
                        corefile_words(Json::array({domain})), corefile_words(servers));
  }
  return text;
}

std::vector<Json> coredns_objects(const Spec& spec, const Contents& contents) {
  constexpr int most_replicas = 15;
  Json parts = data::json("manifests/coredns.yaml");
  parts["config"]["data"]["Corefile"] = corefile(contents.find(gke_dns_object("ConfigMap")));
  parts["deployment"]["spec"]["replicas"] = std::min(most_replicas, spec.default_nodes);
  return {parts["account"], parts["role"],    parts["binding"],
          parts["config"],  parts["service"], parts["deployment"]};
}

}  // namespace

std::vector<Json> dns_objects() {
  std::vector<Json> objects = gke_dns_objects();
  append(objects, {coredns().identity(), gke_dns_object("ConfigMap")});
  return objects;
}

std::vector<Json> gke_dns_objects() {
  std::vector<Json> objects;
  objects.push_back(gke_dns_object("Service"));
  for (const kube::Deployment& deployment : gke_dns()) {
    objects.emplace_back(deployment.identity())["spec"]["replicas"] = 1;
  }
  return objects;
}

plan::StepIds add_coredns(Draft& draft, const Spec& spec, plan::StepIds after) {
  if (const Json live = draft.contents.find(coredns().identity()); live.is_null()) {
    after =
        draft.supply("Install CoreDNS", coredns_objects(spec, draft.contents), std::move(after));
  } else if (kube::label_of(live, kube::label::managed_by) != "xpk") {
    return after;
  }
  std::vector<kube::Deployment> running = gke_dns();
  std::erase_if(running, [&](const kube::Deployment& deployment) {
    return number_at(draft.contents.find(deployment.identity()), "/spec/replicas") == 0;
  });
  if (running.empty()) return after;
  after = {
      draft.plan.add({.title = "Wait for CoreDNS",
                      .action = coredns().await_rollout(draft.context, std::chrono::minutes(4)),
                      .after = after})};
  for (const kube::Deployment& deployment : running) {
    after = {draft.plan.add({.title = "Stop " + deployment.name,
                             .action = deployment.scale(draft.context, 0),
                             .effect = plan::Effect::change,
                             .after = after})};
  }
  return after;
}

}  // namespace xpk::cluster
