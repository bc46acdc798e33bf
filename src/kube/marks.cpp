#include "xpk/kube/marks.hpp"

#include <fmt/format.h>

#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/workloads.hpp"

namespace xpk::kube {
namespace {

Json fields_of(const Json& object, const char* annotation) {
  const std::string text = annotation_of(object, annotation);
  return text.empty() ? Json() : Json::parse(text, nullptr, /*allow_exceptions=*/false);
}

}  // namespace

void annotate_with_pods(Json& job, const char* key, const std::string& value) {
  const auto mark = [&](Json& object) { object["metadata"]["annotations"][key] = value; };
  mark(job);
  if (is_job(job)) return mark(job["spec"]["template"]);
  if (!at(job, "/spec/replicatedJobs").is_array()) return;  // A patch can leave anything.
  for (Json& replicated : job["spec"]["replicatedJobs"]) {
    if (at(replicated, "/template/spec/template").is_object())
      mark(replicated["template"]["spec"]["template"]);
  }
}

std::optional<Member> Member::of(const Json& object) {
  return parse(fields_of(object, sweep_annotation));
}

std::optional<Member> Member::parse(const Json& fields) {
  if (text_at(fields, "/name").empty()) return std::nullopt;
  return Member{.sweep = text_at(fields, "/name"),
                .index = number_at(fields, "/index"),
                .size = number_at(fields, "/size"),
                .values = texts_at(fields, "/values"),
                .digest = text_at(fields, "/digest"),
                .run = text_at(fields, "/run")};
}

Json Member::json() const {
  return {{"name", sweep},    {"index", index},   {"size", size},
          {"values", values}, {"digest", digest}, {"run", run}};
}

void Member::mark(Json& jobset) const {
  jobset["metadata"]["labels"][label::sweep] = sweep;
  annotate_with_pods(jobset, sweep_annotation, json().dump());
}

Json Member::variables() const {
  Json map = Json::object();
  for (const std::string& value : values)
    map[value.substr(0, value.find('='))] = value.substr(value.find('=') + 1);
  return map;
}

std::optional<Hold> Hold::of(const Json& object) {
  const Json fields = fields_of(object, gate_annotation);
  if (text_at(fields, "/id").empty()) return std::nullopt;
  return Hold{.gate = text_at(fields, "/id"),
              .after = texts_at(fields, "/after"),
              .limit = number_at(fields, "/limit")};
}

void Hold::mark(Json& job) const {
  job["metadata"]["labels"][label::gate] = gate;
  if (holds()) job["metadata"]["labels"][label::queue] = held_queue;
  annotate_with_pods(job, gate_annotation,
                     Json{{"id", gate}, {"after", after}, {"limit", limit}}.dump());
}

std::string Hold::text() const {
  Strings parts;
  if (!after.empty()) parts.push_back(fmt::format("for {} to succeed", some_of(after)));
  if (limit > 0) parts.push_back(fmt::format("for its turn, {} at a time", limit));
  return "waits " + join(parts, ", and ");
}

}  // namespace xpk::kube
