#include "xpk/agent/node/variables.hpp"

#include <cmath>

#include <fmt/format.h>

#include "xpk/agent/api/client.hpp"
#include "xpk/agent/api/resources.hpp"
#include "xpk/base/error.hpp"
#include "xpk/base/quantity.hpp"
#include "xpk/hardware/catalog.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::agent {
namespace {

constexpr auto tpu_chips = "google.com/tpu";
constexpr auto gpu_chips = "nvidia.com/gpu";

std::int64_t limit_of(const Json& container, const char* resource) {
  return parse_integer(entry_at(container, "/resources/limits", resource)).value_or(0);
}

/// Volumes call a Secret's name `secretName`.
std::string referred_name(const Json& reference) {
  return text_at(reference, "/name") + text_at(reference, "/secretName");
}

Json referred_object(Resource kind, const char* noun, const Json& reference,
                     const std::string& space, const Fetch& fetch) {
  Json object = fetch(kind.path(space, referred_name(reference)));
  if (object.is_null() && !flag_at(reference, "/optional")) {
    throw Error(Fault::failure,
                fmt::format(R"({} "{}" not found)", noun, referred_name(reference)));
  }
  return object;
}

std::string field_value(const Json& pod, const std::string& path) {
  for (const char* map : {"labels", "annotations"}) {
    const std::string start = fmt::format("metadata.{}", map);
    if (!path.starts_with(start)) continue;
    const Json& entries = at(pod, fmt::format("/metadata/{}", map));
    if (const auto parts = split(path, '\''); parts.size() == 3)
      return entry_at(entries, "", parts[1]);
    Strings lines;
    for (const auto& [key, value] : entries.items()) lines.push_back(key + "=" + value.dump());
    return join(lines, "\n");
  }
  // A pod has one address, so "podIPs" is "podIP".
  const std::string single = path.ends_with("IPs") ? path.substr(0, path.size() - 1) : path;
  const Json& value = at(pod, "/" + replace_all(single, ".", "/"));
  if (!value.is_string()) throw Error(Fault::failure, "unsupported fieldPath: " + path);
  return value;
}

/// What is not limited counts as 0. A kubelet would give the size of the node.
std::string resource_value(const Json& pod, const Json& own, const Json& reference) {
  const Json* container = &own;
  for (const Json& other : at(pod, "/spec/containers")) {
    if (at(other, "/name") == at(reference, "/containerName")) container = &other;
  }
  const auto amount = [](const Json& quantity) {
    return parse_quantity(kube::quantity_text(quantity)).value_or(0);
  };
  const std::string path = "/resources/" + replace_all(text_at(reference, "/resource"), ".", "/");
  const double divisor = amount(at(reference, "/divisor"));
  constexpr double rounding_error = 1e-9;
  const double units = amount(at(*container, path)) / (divisor > 0 ? divisor : 1);
  return std::to_string(std::llround(std::ceil(units - rounding_error)));
}

/// Nothing for an optional key that is missing.
std::optional<std::string> value_from(const Json& source, const Json& pod, const Json& container,
                                      const Fetch& fetch) {
  const bool is_secret = source.contains("secretKeyRef");
  if (!is_secret && !source.contains("configMapKeyRef"))
    return downward_value(source, pod, container);
  const Json& reference = at(source, is_secret ? "/secretKeyRef" : "/configMapKeyRef");
  const Variables content =
      (is_secret ? read_secret : read_config_map)(reference, kube::space_of(pod), fetch);
  const std::string key = text_at(reference, "/key");
  if (content.contains(key)) return content.at(key);
  if (flag_at(reference, "/optional")) return std::nullopt;
  throw Error(Fault::failure, fmt::format("couldn't find key {} in {} {}/{}", key,
                                          is_secret ? "Secret" : "ConfigMap", kube::space_of(pod),
                                          referred_name(reference)));
}

int devices_per_chip(const std::string& accelerator) {
  static const std::map<std::string, int> by_accelerator = [] {
    std::map<std::string, int> all;
    for (const hardware::Device& device : hardware::all_devices())
      all[device.accelerator] = device.devices_per_chip;
    return all;
  }();
  return by_accelerator.contains(accelerator) ? by_accelerator.at(accelerator) : 1;
}

/// Each container that has chips is one process of JAX.
Variables tpu_variables(const Json& pod, const Json& container, const Gang& gang) {
  Strings sharers;
  for (const Json& other : at(pod, "/spec/containers")) {
    if (limit_of(other, tpu_chips) > 0) sharers.push_back(text_at(other, "/name"));
  }
  if (!has(sharers, text_at(container, "/name"))) return {};
  Strings processes;
  std::size_t own = 0;
  for (const std::string& host : gang.slice_hosts) {
    for (const std::string& name : sharers) {
      if (host == gang.host && name == text_at(container, "/name")) own = processes.size();
      processes.push_back(gang.full_name_of(host));
    }
  }
  const std::string accelerator = entry_at(pod, "/spec/nodeSelector", kube::label::tpu_accelerator);
  const std::string coordinator = gang.address_of(gang.leader) + ":8476";
  // JAX looks at GKE's variables only on a TPU or if forced. It needs the three for many slices
  // even for one, and by default its coordinator would listen on every interface.
  return {
      {"JAX_FORCE_TPU_INIT", "1"},
      {"JAX_NUM_CPU_DEVICES",
       std::to_string(limit_of(container, tpu_chips) * devices_per_chip(accelerator))},
      {"JAX_COORDINATOR_ADDRESS", coordinator},
      {"JAX_COORDINATOR_BIND_ADDRESS", coordinator},
      {"TPU_WORKER_ID", std::to_string(own)},
      {"TPU_WORKER_HOSTNAMES", join(processes, ",")},
      {"MEGASCALE_SLICE_ID", std::to_string(gang.slice)},
      {"MEGASCALE_NUM_SLICES", std::to_string(gang.slices)},
      {"MEGASCALE_COORDINATOR_ADDRESS", gang.full_name_of(gang.leader)},
  };
}

}  // namespace

std::string expand(std::string_view text, const Variables& variables) {
  std::string result;
  while (!text.empty()) {
    std::size_t length = 1;
    const std::size_t close = text.starts_with("$(") ? text.find(')') : std::string_view::npos;
    if (text.starts_with("$$")) {
      result += '$';
      length = 2;
    } else if (close != std::string_view::npos) {
      length = close + 1;
      const auto found = variables.find(std::string(text.substr(2, close - 2)));
      result += found == variables.end() ? text.substr(0, length) : found->second;
    } else {
      result += text.front();
    }
    text.remove_prefix(length);
  }
  return result;
}

std::string downward_value(const Json& source, const Json& pod, const Json& container) {
  if (source.contains("resourceFieldRef"))
    return resource_value(pod, container, source["resourceFieldRef"]);
  return field_value(pod, text_at(source, "/fieldRef/fieldPath"));
}

Variables read_config_map(const Json& reference, const std::string& space, const Fetch& fetch) {
  const Json map = referred_object(resource::config_maps, "configmap", reference, space, fetch);
  Variables content;
  for (const auto& [key, text] : at(map, "/data").items()) content[key] = text;
  for (const auto& [key, text] : at(map, "/binaryData").items()) content[key] = decode_base64(text);
  return content;
}

Variables read_secret(const Json& reference, const std::string& space, const Fetch& fetch) {
  const Json secret = referred_object(resource::secrets, "secret", reference, space, fetch);
  Variables content;
  for (const auto& [key, text] : at(secret, "/data").items()) content[key] = decode_base64(text);
  return content;
}

Variables declared_variables(const Json& pod, const Json& container, const Fetch& fetch) {
  const std::string space = kube::space_of(pod);
  Variables variables;
  for (const Json& source : at(container, "/envFrom")) {
    for (auto& [key, value] : source.contains("secretRef")
                                  ? read_secret(source["secretRef"], space, fetch)
                                  : read_config_map(at(source, "/configMapRef"), space, fetch)) {
      variables[text_at(source, "/prefix") + key] = std::move(value);
    }
  }
  for (const Json& entry : at(container, "/env")) {
    const std::optional<std::string> value =
        entry.contains("valueFrom") ? value_from(entry["valueFrom"], pod, container, fetch)
                                    : expand(text_at(entry, "/value"), variables);
    if (value) variables[text_at(entry, "/name")] = *value;
  }
  return variables;
}

Variables accelerator_variables(const Json& pod, const Json& container, const Gang& gang) {
  const std::int64_t gpus = limit_of(container, gpu_chips);
  if (gpus == 0) return tpu_variables(pod, container, gang);
  return {{"JAX_NUM_CPU_DEVICES", std::to_string(gpus)}};
}

Variables metadata_variables() {
  constexpr auto nowhere = "127.0.0.1:1";
  return {{"TPU_SKIP_MDS_QUERY", "1"},
          {"NO_GCE_CHECK", "true"},
          {"GCE_METADATA_HOST", nowhere},
          {"GCE_METADATA_ROOT", nowhere},
          {"GCE_METADATA_IP", nowhere}};
}

}  // namespace xpk::agent
