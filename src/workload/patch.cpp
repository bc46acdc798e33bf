#include "xpk/workload/patch.hpp"

#include <fmt/format.h>

#include "xpk/base/text.hpp"
#include "xpk/base/yaml.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::workload {
namespace {

/// Throws std::exception with the cause.
void apply_operation(Json& jobset, const Json& operation) {
  const std::string verb = text_at(operation, "/op");
  if (verb.empty() || !at(operation, "/path").is_string()) {
    throw std::invalid_argument("it needs an op and a path");
  }
  // The library passes over a path that leads through a number or a string.
  const std::string path = text_at(operation, "/path");
  const Json::json_pointer parent = Json::json_pointer(path).parent_pointer();
  if (!jobset.contains(parent) || !jobset.at(parent).is_structured()) {
    throw std::invalid_argument("the JobSet has no map or list at " + parent.to_string());
  }
  jobset = jobset.patch(Json::array({operation}));
  constexpr std::size_t largest_request = std::size_t{3} * 1024 * 1024;
  if (verb == "copy" && jobset.dump().size() > largest_request) {
    throw std::invalid_argument("the JobSet grows past the 3 MiB that Kubernetes takes");
  }
}

/// Without the "[json.exception.out_of_range.403] " that the library starts with.
std::string_view cause_of(const std::exception& error) {
  const std::string_view text = error.what();
  return text.starts_with("[json.") ? text.substr(text.find("] ") + 2) : text;
}

/// What xpk has checked the cluster for, and finds the workload by.
Json identity_of(const Json& jobset) {
  return Json::array({at(jobset, "/apiVersion"), at(jobset, "/kind"), at(jobset, "/metadata/name"),
                      at(jobset, "/metadata/namespace"),
                      kube::label_of(jobset, kube::label::queue)});
}

}  // namespace

Patch Patch::parse(const std::string& text, std::string file_name) {
  Json document = parse_yaml(text, file_name, YamlUse::patch);
  if (!document.is_structured()) {
    throw Error(Fault::usage, fmt::format("{} holds no patch", file_name),
                "Give a list of JSON Patch operations, or a map to merge into the JobSet.");
  }
  return {.file_name = std::move(file_name), .document = std::move(document)};
}

Json Patch::apply(Json jobset) const {
  const Json identity = identity_of(jobset);
  if (document.is_object()) jobset.merge_patch(document);
  for (std::size_t index = 0; document.is_array() && index < document.size(); ++index) {
    try {
      apply_operation(jobset, document[index]);
    } catch (const std::exception& error) {
      throw Error(Fault::usage,
                  fmt::format("{}, operation {}: {}", file_name, index + 1, cause_of(error)),
                  "Without --patch, `--dry-run --output yaml` prints the JobSet.");
    }
  }
  if (identity_of(jobset) != identity) {
    throw Error(Fault::usage,
                fmt::format("{} changes the JobSet's kind, name, namespace or queue", file_name),
                "Use --workload, --namespace and --queue for those.");
  }
  return jobset;
}

}  // namespace xpk::workload
