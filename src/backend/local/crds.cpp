#include "xpk/backend/local/crds.hpp"

#include <zlib.h>

#include <array>
#include <map>
#include <set>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/data.hpp"
#include "xpk/base/yaml.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::backend::local {
namespace {

constexpr auto crd_kind = "CustomResourceDefinition";

/// zlib reads a file that is not compressed as it is.
std::string read_maybe_compressed(const Path& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(::gzopen(path.c_str(), "rbe"), ::gzclose);
  std::string text;
  std::array<char, 65536> buffer{};
  int count = -1;
  while (file && (count = ::gzread(file.get(), buffer.data(), buffer.size())) > 0) {
    text.append(buffer.data(), count);
    if (text.size() > limits::file_bytes)
      throw Error(Fault::failure, path.string() + " is over the limit of 16 MiB");
  }
  int code = Z_OK;
  if (file) ::gzerror(file.get(), &code);
  if (count < 0 || code != Z_OK)
    throw Error(Fault::failure, path.string() + " is unreadable or cut short");
  return text;
}

/// Whether a file or folder is named after a release other than the pinned one, which is beside it.
bool is_other_release(const Path& path) {
  const Json pins = data::json("pins.yaml");
  return std::ranges::any_of(Strings{"jobset", "kueue"}, [&](const std::string& project) {
    const std::string pinned = project + "-" + text_at(pins.at(project), "/version");
    return path.filename().string().starts_with(project + "-v") && path.filename() != pinned &&
           std::filesystem::exists(path.parent_path() / pinned);
  });
}

std::set<Path> manifests_under(const Path& folder) {
  std::set<Path> files;
  for (std::filesystem::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    const std::string name = lower(entry->path().filename().string());
    if (name.starts_with('.') || is_other_release(entry->path())) {
      entry.disable_recursion_pending();
    } else if (name.ends_with(".yaml") || name.ends_with(".yml") || name.ends_with(".yaml.gz")) {
      files.insert(entry->path());
    }
  }
  return files;
}

Json schemaless_crd(const Json& row) {
  const std::string api = row.at("api");
  const std::vector<std::string_view> group_and_version = split(api, '/');
  Json crd = kube::object("apiextensions.k8s.io/v1", crd_kind,
                          fmt::format("{}.{}", text_at(row, "/plural"), group_and_version.front()));
  crd["spec"] = {{"group", group_and_version.front()},
                 {"scope", row.at("scope")},
                 {"names", {{"kind", row.at("kind")}, {"plural", row.at("plural")}}}};
  crd["spec"]["versions"][0] = {
      {"name", group_and_version.back()},
      {"served", true},
      {"storage", true},
      {"subresources", {{"status", Json::object()}}},
      {"schema",
       {{"openAPIV3Schema", {{"type", "object"}, {"x-kubernetes-preserve-unknown-fields", true}}}}},
  };
  return crd;
}

}  // namespace

std::vector<Json> check_crds(Problems& problems, const Path& folder) {
  if (!std::filesystem::is_directory(folder)) {
    problems.add(fmt::format("--crds {} is not a folder", folder.string()));
    return {};
  }
  std::vector<Json> crds;
  std::map<std::string, Path> sources;
  try {
    for (const Path& file : manifests_under(folder)) {
      for (Json& object : parse_yaml_stream(read_maybe_compressed(file), file.string())) {
        if (kube::kind_of(object) != crd_kind || !at(object, "/spec").is_object()) continue;
        if (const auto [first, is_new] = sources.emplace(kube::name_of(object), file); !is_new) {
          throw Error(Fault::usage, fmt::format("--crds has {} twice", first->first),
                      fmt::format("It is in {} and in {}.", first->second.string(), file.string()));
        }
        object["spec"].erase("conversion");  // No controller is there to answer its webhook.
        crds.push_back(std::move(object));
      }
    }
    if (crds.empty())
      problems.add(fmt::format("--crds {} holds no CRD", folder.string()),
                   "Give the folder of JobSet's and Kueue's.");
  } catch (const Error& error) {
    problems.add(error);
  }
  return crds;
}

plan::Step list_crds(const kube::Context& context) {
  return {.title = "Read the cluster's kinds",
          .action = kube::kubectl(context, {"get", "customresourcedefinitions", "--output=name"})};
}

plan::Plan plan_kinds(const kube::Context& context, const std::vector<Json>& real,
                      std::string_view listing) {
  std::set<std::string> present;
  for (const std::string_view line : lines(listing)) present.emplace(split(line, '/').back());
  for (const Json& crd : real) present.insert(kube::name_of(crd));

  plan::Run apply = kube::kubectl(
      context, {"apply", "--server-side", "--force-conflicts", "--validate=false", "--filename=-"});
  apply.objects = real;
  for (const Json& row : data::json("manifests/local_kinds.yaml")) {
    if (Json crd = schemaless_crd(row); !present.contains(kube::name_of(crd)))
      apply.objects.push_back(std::move(crd));
  }
  plan::Plan plan;
  if (apply.objects.empty()) return plan;
  plan.add({.title = "Add the kinds of JobSet and Kueue",
            .action = std::move(apply),
            .effect = plan::Effect::add});
  return plan.then(plan::Plan({await_crds(context)}));
}

plan::Step await_crds(const kube::Context& context) {
  plan::Run probe =
      kube::kubectl(context, {"get", "customresourcedefinitions",
                              "--output=jsonpath={range .items[*]}<{.status.conditions}>{end}"});
  return {.title = "Wait until they are served",
          .action = plan::Wait{.probe = std::move(probe),
                               .busy_words = {"<>", "<null>", "<nil>", R"("Installing")"},
                               .deadline = std::chrono::minutes(1),
                               .interval = std::chrono::seconds(0)}};
}

}  // namespace xpk::backend::local
