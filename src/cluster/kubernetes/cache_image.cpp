#include "xpk/cluster/kubernetes/cache_image.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/image/reference.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::cluster {
namespace {

Json daemon_set(const CacheSpec& spec) {
  Json pod;
  pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
     ["nodeSelectorTerms"][0]["matchExpressions"][0] = {{"key", spec.node_label},
                                                        {"operator", "Exists"}};
  pod["tolerations"][0]["operator"] = "Exists";
  pod["terminationGracePeriodSeconds"] = 0;  // As process 1, sleep does not die of SIGTERM.
  pod["containers"][0] = {
      {"name", spec.key}, {"image", spec.image}, {"command", Json::array({"sleep", "inf"})}};

  Json object = kube::object("apps/v1", "DaemonSet", spec.key, kube::default_namespace);
  object["metadata"]["labels"]["k8s-app"] = spec.key;
  object["spec"]["selector"]["matchLabels"]["k8s-app"] = spec.key;
  object["spec"]["updateStrategy"]["type"] = "RollingUpdate";
  object["spec"]["template"]["metadata"]["labels"] = {{"name", spec.key}, {"k8s-app", spec.key}};
  object["spec"]["template"]["spec"] = std::move(pod);
  return object;
}

}  // namespace

CacheSpec make_cache_spec(Problems& problems, const CacheOptions& options) {
  const auto device = hardware::check_device(problems, options.device).value_or(hardware::Device());
  if (device.kind == hardware::Kind::cpu) {
    problems.add(
        fmt::format("{} is a CPU type", device.name),
        "An image is cached on the nodes that have an accelerator. Name a TPU or GPU type.");
  }
  if (options.image) {
    image::check_image(problems, "--docker-image", *options.image);
  } else {
    problems.add("--docker-image is required", "Pass the image that the nodes should keep.");
  }
  if (!is_dns_label(options.key)) {
    problems.add(fmt::format("--cache-key cannot be '{}'", options.key),
                 "It names a DaemonSet: at most 63 lower-case letters, digits and inner hyphens.");
  }
  return {.key = options.key,
          .image = options.image.value_or(""),
          .node_label = device.accelerator_label()};
}

plan::Step get_cache(const CacheSpec& spec, const kube::Context& context) {
  return kube::get_path(
      context, "DaemonSet " + spec.key,
      fmt::format("/apis/apps/v1/namespaces/{}/daemonsets/{}", kube::default_namespace, spec.key));
}

plan::Plan plan_cache(const CacheSpec& spec, const Json& old, const kube::Context& context) {
  plan::Plan plan;
  plan::StepIds after;
  if (!old.is_null()) {
    const bool is_a_cache = text_at(old, "/spec/template/spec/containers/0/name") == spec.key &&
                            kube::label_of(old, "k8s-app") == spec.key;
    after = {plan.add({
        .title = "Delete the old DaemonSet " + spec.key,
        .action = kube::remove(context, "daemonsets.apps", kube::default_namespace, {spec.key}),
        .effect = plan::Effect::destroy,
        .loss = is_a_cache ? ""
                           : fmt::format("DaemonSet {} is not a cache, and is replaced.", spec.key),
    })};
  }
  plan.add({.title = fmt::format("Keep {} on the nodes with DaemonSet {}", spec.image, spec.key),
            .action = kube::apply(context, std::vector<Json>(1, daemon_set(spec))),
            .effect = plan::Effect::add,
            .after = std::move(after)});
  return plan;
}

}  // namespace xpk::cluster
