#include "xpk/argv/spec_file.hpp"

#include <set>

#include <fmt/format.h>

#include "xpk/base/suggestions.hpp"
#include "xpk/base/yaml.hpp"

namespace xpk::argv {
namespace {

/// Letter case, spaces, underscores and a flag's dashes make no difference.
std::string plain_words(std::string_view typed) {
  std::string words;
  for (const char c : lower(typed)) {
    const bool is_gap = c == ' ' || c == '_' || c == '-';
    if (!is_gap || (!words.empty() && words.back() != '-')) words += is_gap ? '-' : c;
  }
  if (words.ends_with('-')) words.pop_back();
  return words;
}

Json spec_value(const Flag& flag, const Strings& values);

class SpecReader {
 public:
  SpecReader(const Path& file, std::string_view command, const Flags& flags)
      : file_(file), command_(command), flags_(flags) {}

  std::vector<Setting> read(std::span<const YamlEntry> entries) && {
    // The keys of another command's spec would each be a problem of their own.
    for (const YamlEntry& entry : entries) {
      if (plain_words(entry.key) == command_key) check_command(entry);
    }
    problems_.raise(Fault::usage);
    for (const YamlEntry& entry : entries) {
      if (plain_words(entry.key) == command_key) continue;
      if (const Flag* flag = flag_for(entry)) read_values(*flag, entry);
    }
    problems_.raise(Fault::usage);
    return std::move(settings_);
  }

  /// A key with an empty list is there too, which says that there are none.
  Json read_item(std::span<const YamlEntry> entries) && {
    Json item = Json::object();
    for (const YamlEntry& entry : entries) {
      const Flag* flag = flag_for(entry);
      if (flag == nullptr) continue;
      read_values(*flag, entry);
      Strings values;
      for (Setting& setting : std::exchange(settings_, {}))
        values.push_back(std::move(setting.value));
      if (flag->is_list() || !values.empty()) item[spec_key(*flag)] = spec_value(*flag, values);
    }
    for (const Flag& flag : flags_.all()) {
      if (flag.is_required() && !item.contains(spec_key(flag)) && !entries.empty())
        problems_.add(
            fmt::format("{}: this item has no {}", place_of(entries.front()), spec_key(flag)));
    }
    problems_.raise(Fault::usage);
    return item;
  }

 private:
  std::string place_of(const YamlEntry& entry) const {
    return fmt::format("{}, line {}", file_.string(), entry.line);
  }

  void refuse(const YamlEntry& entry, std::string_view complaint, std::string hint = {}) {
    problems_.add(fmt::format("{}: {} {}", place_of(entry), entry.key, complaint), std::move(hint));
  }

  void check_command(const YamlEntry& entry) {
    const std::string named = join(entry.values, " ");
    if (plain_words(named) == plain_words(command_)) return;
    problems_.add(fmt::format("{}: this is a spec for `xpk {}`", place_of(entry), named),
                  fmt::format("Run that command, or write \"{}: {}\".", command_key, command_));
  }

  const Flag* flag_for(const YamlEntry& entry) {
    const std::string key = plain_words(entry.key);
    const auto flag = std::ranges::find_if(flags_.all(), [&](const Flag& known) {
      return spec_key(known) == key || has(known.aliases, "--" + key);
    });
    if (flag == flags_.all().end()) {
      Strings keys;
      for (const Flag& known : flags_.all()) {
        if (!known.is_per_run) keys.push_back(spec_key(known));
      }
      problems_.add(
          fmt::format("{}: unknown key {}", place_of(entry), entry.key),
          fmt::format("The nearest known key is {}. The keys are the flags of `xpk {} --help`.",
                      closest(key, keys), command_));
    } else if (flag->is_per_run) {
      refuse(entry, "has no place in a spec",
             fmt::format("It is for one run. Pass it as {}.", flag->name));
    } else if (!seen_.insert(flag->name).second) {
      refuse(entry, "is given twice");
    } else {
      return &*flag;
    }
    return nullptr;
  }

  void read_values(const Flag& flag, const YamlEntry& entry) {
    using Shape = YamlEntry::Shape;
    if (flag.items != nullptr) return read_items(flag, entry);
    if (entry.shape == Shape::items || (entry.shape == Shape::map_of_lists && !takes_lists(flag)))
      return refuse(entry, "is nested too deeply", "Put text in quotes if it has ': ' in it.");
    if (entry.shape != Shape::scalar && !flag.is_list()) {
      return refuse(entry, "takes one value", "Text that starts with [ or { needs quotes.");
    }
    if (entry.shape == Shape::map && !takes_a_map(flag))
      return refuse(entry, "takes a list, and no map");
    for (const std::string& value : entry.values) read_value(flag, entry, value);
  }

  void read_items(const Flag& flag, const YamlEntry& entry) {
    if (!entry.values.empty()) {
      return refuse(entry, "takes a list of maps",
                    fmt::format("Each has the flags of `xpk {}` as its keys. [] stands for none.",
                                flag.items_command));
    }
    Json items = Json::array();
    for (const std::vector<YamlEntry>& fields : entry.items) {
      try {
        items.push_back(SpecReader(file_, flag.items_command, *flag.items).read_item(fields));
      } catch (const Error& error) {
        problems_.add(error);
      }
    }
    settings_.push_back({.flag = &flag, .value = items.dump()});
  }

  void read_value(const Flag& flag, const YamlEntry& entry, std::string value) {
    if (flag.is_switch()) {
      const std::string word = lower(value);
      if (word != "true" && word != "false")
        return refuse(entry, fmt::format("cannot be '{}'", value), "Give true or false.");
      value = word;
    } else if (flag.names_a_path() && !value.empty()) {
      value = file_.parent_path() / value;
    }
    if (auto choice = check_choice(problems_, place_of(entry) + ": " + entry.key, flag, value))
      settings_.push_back({.flag = &flag, .value = std::move(*choice)});
  }

  const Path& file_;
  std::string_view command_;
  const Flags& flags_;
  Problems problems_;
  std::set<std::string> seen_;
  std::vector<Setting> settings_;
};

/// What an unset shell variable leaves of a flag. It counts as not given.
bool is_blank(const Setting& setting) {
  return setting.value.empty() && setting.flag->default_value.empty() &&
         !std::holds_alternative<std::optional<std::string>*>(setting.flag->target);
}

bool displaces(const Setting& typed, const Setting& stored) {
  const Flag& flag = *typed.flag;
  if (&flag != stored.flag)
    return has(flag.rivals, stored.flag->name) && !(flag.is_switch() && typed.value == "false");
  return !takes_a_map(flag) || split(typed.value, '=').front() == split(stored.value, '=').front();
}

/// As a file of --env-file may have an entry of --env.
bool may_override(const Flag& files, const Flag& map) {
  return files.is_list() && files.names_a_path() && files.section == map.section;
}

Json spec_value(const Flag& flag, const Strings& values) {
  if (flag.is_trailing) return shell_join(values);  // COMMAND is another way to give --command.
  if (flag.items != nullptr) return Json::parse(values.back());
  if (flag.is_list()) return values;
  const std::string& text = values.back();
  if (flag.is_switch() || (flag.placeholder == "true|false" && (text == "true" || text == "false")))
    return text == "true";
  const auto number = parse_integer(text);
  return number && std::to_string(*number) == text ? Json(*number) : Json(text);
}

}  // namespace

std::string spec_key(const Flag& flag) { return plain_words(flag.name); }

bool takes_a_map(const Flag& flag) {
  return flag.is_list() && flag.placeholder.starts_with("NAME=");
}

bool takes_lists(const Flag& flag) { return takes_a_map(flag) && has(flag.placeholder, ','); }

std::vector<Setting> parse_spec(const std::string& text, const Path& file, std::string_view command,
                                const Flags& flags) {
  return SpecReader(file, command, flags).read(parse_yaml_entries(text, file.string()));
}

void store_item(const Flags& flags, const Json& item) {
  std::vector<Setting> settings;
  for (const Flag& flag : flags.all()) {
    // Going through a single value visits that value.
    for (const Json& value : at(item, "/" + spec_key(flag)))
      settings.push_back({&flag, value.is_string() ? text_at(value, "") : value.dump()});
  }
  store(flags, settings);
}

std::vector<Setting> override_spec(std::vector<Setting> spec, std::vector<Setting> typed) {
  std::erase_if(typed, is_blank);
  std::erase_if(spec, [&](const Setting& stored) {
    return !takes_a_map(*stored.flag) &&
           std::ranges::any_of(typed, [&](const Setting& flag) { return displaces(flag, stored); });
  });
  const std::size_t stored = spec.size();
  for (const Setting& setting : typed) {
    // An entry of a map keeps its place, since later ones may refer to it.
    bool is_in_place = false;
    for (Setting& earlier : spec) {
      const bool is_same = earlier.flag == setting.flag && takes_a_map(*setting.flag) &&
                           displaces(setting, earlier) && &earlier < spec.data() + stored;
      if (is_same) earlier.value = setting.value;
      is_in_place = is_same || (is_in_place && !may_override(*earlier.flag, *setting.flag));
    }
    if (!is_in_place) spec.push_back(setting);
  }
  return spec;
}

SpecEntries spec_entries(std::string_view command, const Flags& flags,
                         std::span<const Setting> settings) {
  SpecEntries entries = {{command_key, command}};
  std::vector<const Flag*> order;
  const auto first_of = [&](const Flag* flag) {
    return std::ranges::find(settings, flag, &Setting::flag);
  };
  for (const Flag& flag : flags.all()) {
    const bool goes_before = !order.empty() && flag.is_list() && order.back()->is_list() &&
                             first_of(&flag) < first_of(order.back()) &&
                             first_of(order.back()) != settings.end();
    order.insert(order.end() - (goes_before ? 1 : 0), &flag);
  }
  for (const Flag* const next : order) {
    const Flag& flag = *next;
    Strings values;
    for (const Setting& setting : settings) {
      if (setting.flag == &flag) values.push_back(setting.value);
    }
    if (flag.is_per_run || values.empty()) continue;
    if (!std::ranges::all_of(values, is_text))
      throw Error(Fault::usage, flag.name + " is not UTF-8 text");
    if (!is_blank({&flag, values.back()}) || flag.is_list())
      entries.emplace_back(spec_key(flag), spec_value(flag, values));
  }
  return entries;
}

std::string spec_text(const SpecEntries& entries) {
  std::string text;
  for (const auto& [key, value] : entries) text += to_yaml({{key, value}});
  return text;
}

}  // namespace xpk::argv
