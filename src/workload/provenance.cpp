#include "xpk/workload/provenance.hpp"

#include "xpk/base/yaml.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::workload {
namespace {

/// Has all but the spec, as JSON.
constexpr auto provenance_annotation = "xpk.google.com/provenance";

}  // namespace

Provenance Provenance::of(const Json& jobset) {
  Provenance provenance = parse(Json::parse(kube::annotation_of(jobset, provenance_annotation),
                                            nullptr, /*allow_exceptions=*/false));
  provenance.spec = kube::annotation_of(jobset, spec_annotation);
  return provenance;
}

void Provenance::mark(Json& jobset) const {
  constexpr std::size_t most_spec_bytes = std::size_t{64} * 1024;
  if (spec.empty()) return;
  Json& annotations = jobset["metadata"]["annotations"];
  if (spec.size() <= most_spec_bytes) annotations[spec_annotation] = spec;
  Json rest = json();
  rest.erase("spec");
  annotations[provenance_annotation] = rest.dump();
}

Provenance Provenance::parse(const Json& fields) {
  return {.spec = text_at(fields, "/spec"),
          .withheld = texts_at(fields, "/withheld"),
          .image = text_at(fields, "/image"),
          .files = text_at(fields, "/files"),
          .commit = {.hash = text_at(fields, "/commit"), .is_dirty = flag_at(fields, "/dirty")}};
}

Json Provenance::json() const {
  Json fields = {{"spec", spec}, {"image", image}};
  if (!withheld.empty()) fields["withheld"] = withheld;
  if (!files.empty()) fields["files"] = files;
  if (!commit.hash.empty()) fields.update({{"commit", commit.hash}, {"dirty", commit.is_dirty}});
  return fields;
}

Json Provenance::report() const {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"spec", parse_yaml(spec, "the recorded spec")},
          {"withheld", withheld},
          {"image", or_null(image)},
          {"image_digest", or_null(has(image, '@') ? image.substr(image.find('@') + 1) : "")},
          {"commit", or_null(commit.hash)},
          {"dirty", commit.hash.empty() ? Json() : Json(commit.is_dirty)}};
}

}  // namespace xpk::workload
