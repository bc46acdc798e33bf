#include "support/fake_cluster.hpp"

#include "xpk/base/yaml.hpp"

namespace xpk::test {
namespace {

std::string name_in(const Json& object) { return text_at(object, "/metadata/name"); }

std::string plural_of(const Json& object) {
  const std::string kind = lower(text_at(object, "/kind"));
  return kind.ends_with('y') ? kind.substr(0, kind.size() - 1) + "ies" : kind + "s";
}

/// It knows selectors of the forms KEY and KEY=VALUE, and of fields only the name.
bool is_selected(const Json& object, const std::string& query) {
  const std::string plain =
      replace_all(replace_all(replace_all(query, "%3D", "="), "%2F", "/"), "%2C", ",");
  for (const std::string_view parameter : split(plain, '&')) {
    if (parameter.starts_with("fieldSelector=metadata.name=") &&
        split(parameter, '=').back() != name_in(object))
      return false;
    if (!parameter.starts_with("labelSelector=") || contains(parameter, "%20in%20")) continue;
    for (const std::string_view term : split(parameter.substr(parameter.find('=') + 1), ',')) {
      const std::vector<std::string_view> sides = split(term, '=');
      const std::string value = entry_at(object, "/metadata/labels", sides.front());
      if (sides.size() == 1 ? value.empty() : value != sides.back()) return false;
    }
  }
  return true;
}

std::vector<Json> objects_in(const std::string& input) {
  std::vector<Json> objects;
  for (const std::string_view line : lines(input)) objects.push_back(Json::parse(line));
  return objects;
}

process::Result printing(const Json& reply) { return {.out = reply.dump()}; }

}  // namespace

FakeCluster::FakeCluster(FakeRunner& runner) {
  runner.expect("kubectl").by_default().answers(
      [this](const process::Command& command) { return answer(command); });
}

Json& FakeCluster::put(const Json& object) {
  auto stored = std::ranges::find_if(objects_, [&](const Json& old) {
    return old["kind"] == object["kind"] && name_in(old) == name_in(object);
  });
  if (stored == objects_.end())
    stored = objects_.insert(stored, Json{{"metadata", {{"uid", "uid-" + name_in(object)}}}});
  stored->merge_patch(object);
  return *stored;
}

Json& FakeCluster::put_yaml(const std::string& text) { return put(parse_yaml(text, "the test")); }

Json FakeCluster::find(std::string_view kind, std::string_view name) const {
  for (const Json& object : objects_) {
    if (text_at(object, "/kind") == kind && name_in(object) == name) return object;
  }
  return {};
}

Strings FakeCluster::names(std::string_view kind) const {
  Strings found;
  for (const Json& object : objects_) {
    if (text_at(object, "/kind") == kind) found.push_back(name_in(object));
  }
  return found;
}

void FakeCluster::erase(std::string_view plural, std::string_view name) {
  std::erase_if(objects_, [&](const Json& object) {
    return plural_of(object).starts_with(plural) && name_in(object) == name;
  });
}

Json FakeCluster::list(std::string_view plural, const std::string& query) const {
  Json items = Json::array();
  for (const Json& object : objects_) {
    if (plural_of(object) == plural && is_selected(object, query)) items.push_back(object);
  }
  return {{"metadata", {{"resourceVersion", "1"}}}, {"items", items}};
}

process::Result FakeCluster::get_path(const std::string& address) const {
  if (contains(address, "watch=1")) return {};
  const std::vector<std::string_view> sides = split(address, '?');
  std::vector<std::string_view> path = split(sides.front().substr(1), '/');
  if (path.size() == 2) return printing({{"versions", Json::array({{{"version", "v1beta2"}}})}});
  path.erase(path.begin(), path.begin() + (path.front() == "api" ? 2 : 3));
  if (path.size() > 2) path.erase(path.begin(), path.begin() + 2);  // The namespace.
  if (path.size() == 1) return printing(list(path.front(), std::string(sides.back())));
  const Json named = list(path.front(), "fieldSelector=metadata.name=" + std::string(path.back()));
  if (named["items"].empty()) return {.code = 1, .err = "Error from server (NotFound): none"};
  return printing(named["items"][0]);
}

Json FakeCluster::get_objects(const std::string& input) const {
  Json items = Json::array();
  for (const Json& wanted : objects_in(input)) {
    if (const Json object = find(text_at(wanted, "/kind"), name_in(wanted)); !object.is_null())
      items.push_back(object);
  }
  return {{"items", items}};
}

Json FakeCluster::store(const std::string& input) {
  Json last;
  for (const Json& object : objects_in(input)) {
    last = put(object);
    if (on_write) on_write(put(object));
  }
  return last;
}

process::Result FakeCluster::submit(const process::Command& command) {
  const Json last = store(command.input);
  if (!contains(command.argv.back(), "{.metadata.uid}") && !has(command.argv, "--validate=false"))
    return printing(last);
  std::string uids;
  for (const Json& object : objects_in(command.input))
    uids += name_in(object) + " uid-" + name_in(object) + "\n";
  return {.out = uids};
}

process::Result FakeCluster::answer(const process::Command& command) {
  Strings words;
  std::string address;
  for (const std::string& word : command.argv) {
    if (word.starts_with("--raw=")) address = word.substr(word.find('=') + 1);
    if (!word.starts_with('-')) words.push_back(word);
  }
  const std::string verb = words.at(1);
  const std::string_view resource = words.size() > 2 ? split(words[2], '.').front() : "";
  if (verb == "get" && !address.empty()) return get_path(address);
  if (verb == "delete" && !address.empty()) {
    const std::vector<std::string_view> path = split(address, '/');
    erase(path.at(path.size() - 2), path.back());
  } else if (verb == "delete") {
    for (const std::string& name : words) erase(resource, name);
  } else if (verb == "get" && has(command.argv, "--output=json")) {
    return printing(resource.empty() ? get_objects(command.input) : list(resource, ""));
  } else if ((verb == "apply" || verb == "create") && address.empty() && !command.input.empty() &&
             !has(command.argv, "--dry-run=server")) {
    return submit(command);
  }
  return {.out = verb == "create" ? "{}" : ""};
}

}  // namespace xpk::test
