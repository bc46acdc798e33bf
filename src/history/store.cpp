#include "xpk/history/store.hpp"

#include <map>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "xpk/kube/objects.hpp"
#include "xpk/workload/sweep.hpp"

namespace xpk::history {
namespace {

namespace fs = std::filesystem;
using Ticks = std::chrono::microseconds;

/// A file is called MICROSECONDS.NAME and one of these.
constexpr std::string_view open_ending = ".open.json";
constexpr std::string_view settled_ending = ".json";

/// Kueue takes a moment to record a new workload, and until then no list has it.
constexpr std::chrono::minutes time_to_be_listed(10);

std::vector<Path> paths_in(const Path& folder) {
  std::error_code absent;
  return {fs::directory_iterator(folder, absent), fs::directory_iterator()};
}

bool may_hold(const std::string& submission, const std::string& name) {
  return name == submission || workload::names_a_member(name, submission) ||
         workload::names_a_member(submission, name);
}

}  // namespace

Path Store::folder_of(const Place& place) const {
  return folder_ /
         fmt::format("{}-{}", place.space, kube::sha1_of(place.context.name).substr(0, 12));
}

std::vector<Store::File> Store::files(const std::optional<Place>& place) const {
  std::vector<File> found;
  for (const Path& folder : place ? std::vector{folder_of(*place)} : paths_in(folder_)) {
    for (const Path& path : paths_in(folder)) {
      const std::string name = path.filename();
      const std::vector<std::string_view> parts = split(name, '.');
      const std::optional<std::int64_t> ticks = parse_integer(parts.front());
      if (ticks && name.ends_with(settled_ending))
        found.push_back(
            {path, WallTime(Ticks(*ticks)), std::string(parts[1]), name.ends_with(open_ending)});
    }
  }
  std::ranges::sort(found, {}, &File::time);
  return found;
}

std::optional<Entry> Store::read(const File& file) const {
  try {
    return Entry::parse(read_text_file(file.path), file.path);
  } catch (const Error& error) {
    complain_(error);
    return std::nullopt;
  }
}

void Store::add(const Entry& entry, WallTime now) const {
  make_private_folder(folder_);
  make_private_folder(folder_of(entry.place));
  const std::string name =
      fmt::format("{}.{}{}", std::chrono::floor<Ticks>(now).time_since_epoch().count(), entry.name,
                  entry.is_settled() ? settled_ending : open_ending);
  write_file(folder_of(entry.place) / name, entry.text(), 0600);
}

void Store::learn(const Place& place, std::span<const kube::Workload> seen,
                  std::optional<WallTime> all_at) const {
  std::error_code absent;
  if (!fs::exists(folder_of(place), absent)) return;
  std::map<std::string_view, const kube::Workload*> by_uid;
  std::set<std::string_view> names;
  for (const kube::Workload& workload : seen) {
    by_uid[workload.owner_uid] = &workload;
    names.insert(workload.name);
    if (workload.member) names.insert(workload.member->sweep);
  }
  const Descriptor lock = lock_file(folder_of(place) / "lock");
  for (const File& file : files(place)) {
    std::optional<Entry> entry =
        file.is_open && (all_at || names.contains(file.name)) ? read(file) : std::nullopt;
    if (!entry) continue;
    const std::string before = entry->text();
    for (Job& job : entry->jobs) {
      if (job.is_settled) continue;
      if (const auto found = by_uid.find(job.uid); found != by_uid.end()) {
        job.learn(*found->second);
      } else {
        job.is_settled = all_at && file.time + time_to_be_listed < *all_at;
      }
    }
    if (const std::string after = entry->text(); after != before) write_file(file.path, after);
    if (entry->is_settled())
      fs::rename(file.path, Path(file.path).replace_extension().replace_extension(settled_ending),
                 absent);
  }
}

std::vector<Entry> Store::since(WallTime time) const {
  std::vector<Entry> entries;
  for (const File& file : files(std::nullopt)) {
    if (auto entry = file.time >= time ? read(file) : std::nullopt)
      entries.push_back(std::move(*entry));
  }
  return entries;
}

std::vector<Entry> Store::named(const std::string& name, const std::optional<Place>& place) const {
  std::vector<Entry> entries;
  const std::vector<File> all = files(place);
  for (const File& file : std::views::reverse(all)) {
    std::optional<Entry> entry = may_hold(file.name, name) ? read(file) : std::nullopt;
    if (!entry) continue;
    const std::optional<kube::Member>& member = entry->jobs.front().member;
    if (entry->find(name) != nullptr || (member && member->sweep == name))
      entries.push_back(std::move(*entry));
  }
  return entries;
}

Strings Store::names(const std::optional<Place>& place) const {
  std::set<std::string> all;
  for (const File& file : files(place)) all.insert(file.name);
  return {all.begin(), all.end()};
}

}  // namespace xpk::history
