#include "xpk/agent/api/cache.hpp"

#include <fmt/format.h>

#include "connection.hpp"
#include "xpk/base/error.hpp"
#include "xpk/base/text.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::agent {
namespace {

/// A local cluster keeps its objects in one etcd, whose versions are numbers that only rise.
std::int64_t version_of(const Json& object) {
  return number_at(object, "/metadata/resourceVersion");
}

}  // namespace

std::string key_of(const std::string& space, const std::string& name) { return space + "/" + name; }

std::string key_of(const Json& object) {
  return key_of(kube::space_of(object), kube::name_of(object));
}

const Json& find_in(const Objects& objects, const std::string& key) {
  static const Json none;
  const auto found = objects.find(key);
  return found == objects.end() ? none : found->second;
}

Cache::Cache(Resource resource, Objects& objects, std::string query, void (*trim)(Json&))
    : resource_(resource), objects_(objects), query_(std::move(query)), trim_(trim) {}

Cache::~Cache() = default;

int Cache::descriptor() const { return watch_ ? watch_->descriptor() : -1; }

void Cache::catch_up(Client& client) {
  try {
    if (!watch_ || !take_changes()) start_over(client);
  } catch (const Error&) {
    watch_.reset();
    throw;
  }
}

void Cache::take(Json object) {
  Json& known = objects_[key_of(object)];
  if (version_of(object) <= version_of(known)) return;
  object["metadata"].erase("managedFields");
  if (trim_ != nullptr) trim_(object);
  known = std::move(object);
}

void Cache::start_over(Client& client) {
  const std::string path = fmt::format("{}?{}", resource_.path(), query_);
  Objects stale;
  std::string version;
  try {
    stale.swap(objects_);
    std::string token;
    do {
      Json page = client.get(fmt::format("{}&limit=100&continue={}", path, url_encode(token)));
      if (!at(page, "/items").is_array())
        throw Error(Fault::failure, fmt::format("the cluster does not list {}", resource_.plural));
      for (Json& object : page["items"]) take(std::move(object));
      token = text_at(page, "/metadata/continue");
      version = text_at(page, "/metadata/resourceVersion");
    } while (!token.empty());
  } catch (const Error&) {
    objects_.swap(stale);  // Half a list would look as if the rest had been deleted.
    throw;
  }
  watch_ = std::make_unique<Connection>(client.endpoint());
  watch_->send({.path = fmt::format("{}&watch=1&resourceVersion={}", path, version)});
}

bool Cache::take_changes() {
  const bool has_ended = watch_->receive();
  std::string& text = watch_->body();
  if (has_ended && watch_->status() != 200)
    throw Error(Fault::failure, fmt::format("cannot watch {}: {}", resource_.plural, trim(text)));
  const std::size_t whole_lines = text.rfind('\n') + 1;
  for (const std::string_view line : lines(std::string_view(text).substr(0, whole_lines))) {
    Json change = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    const std::string type = text_at(change, "/type");
    if (type == "ADDED" || type == "MODIFIED") take(std::move(change["object"]));
    if (type != "DELETED") continue;
    const auto known = objects_.find(key_of(change["object"]));
    if (known != objects_.end() && kube::uid_of(known->second) == kube::uid_of(change["object"]))
      objects_.erase(known);
  }
  text.erase(0, whole_lines);
  return !has_ended;
}

}  // namespace xpk::agent
