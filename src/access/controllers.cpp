#include "xpk/access/controllers.hpp"

#include <fmt/format.h>

#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/kube/workloads.hpp"

namespace xpk::access {
namespace {

constexpr auto name_label = "app.kubernetes.io/name";

std::string in_kueue_group(std::string_view version) {
  return fmt::format("{}/{}", kube::kueue_group, version);
}

}  // namespace

plan::Step get_controllers_by_label(const kube::Context& context) {
  return kube::if_permitted(
      kube::get_path(context, "the controllers",
                     "/apis/apps/v1/deployments?labelSelector=" +
                         url_encode(fmt::format("{} in (jobset,kueue)", name_label))));
}

const Json& find_controller(std::span<const Json> objects, const kube::Deployment& stock) {
  const Json& found = kube::find_object(objects, stock.identity());
  const auto labelled = std::ranges::find_if(objects, [&](const Json& object) {
    return kube::label_of(object, name_label) == split(stock.name, '-').front() &&
           !at(object, "/spec/template").is_null();
  });
  return found.is_null() && labelled != objects.end() ? *labelled : found;
}

std::string installed_version(const Json& deployment) {
  const std::string image = text_at(deployment, "/spec/template/spec/containers/0/image");
  const std::vector<std::string_view> name_and_tag = split(split(image, '/').back(), ':');
  return has(image, '@') || name_and_tag.size() != 2 ? "" : std::string(name_and_tag[1]);
}

plan::Step get_kueue_api(const kube::Context& context) {
  return kube::get_path(context, "Kueue's API versions",
                        fmt::format("/apis/{}", kube::kueue_group));
}

KueueApi KueueApi::parse(const plan::Outcome& reply) {
  const Json group = kube::reply_of(reply);
  Strings served;
  for (const Json& entry : at(group, "/versions")) served.push_back(text_at(entry, "/version"));
  const auto* const known = std::ranges::find_first_of(kube::kueue_versions, served);
  if (known == kube::kueue_versions.end()) return {};
  const bool has_alpha_topology = *known == "v1beta1" && has(served, "v1alpha1");
  return {.version = in_kueue_group(*known),
          .topology_version = in_kueue_group(has_alpha_topology ? "v1alpha1" : *known)};
}

KueueApi KueueApi::newest() {
  const std::string version = in_kueue_group(kube::kueue_versions.front());
  return {.version = version, .topology_version = version};
}

}  // namespace xpk::access
