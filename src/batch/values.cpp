#include "xpk/batch/values.hpp"

#include <array>
#include <cmath>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/quantity.hpp"

namespace xpk::batch {
namespace {

using Numbers = std::vector<std::int64_t>;

/// The numbers between the separators. Empty unless each is one from 0 to `most`.
Numbers numbers_in(std::string_view text, char separator, std::int64_t most) {
  Numbers numbers;
  for (const std::string_view part : split(text, separator)) {
    const std::optional<std::int64_t> number = parse_integer(trim(part));
    if (!number || *number < 0 || *number > most) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

/// Adds the ids of FIRST[-LAST[:STEP]]. False if it is not that.
bool add_ids(std::vector<bool>& is_id, std::string_view range) {
  const std::size_t colon = range.find(':');
  const bool has_step = colon != std::string_view::npos;
  const Numbers ends = numbers_in(range.substr(0, colon), '-', most_task_id);
  const Numbers step = numbers_in(has_step ? range.substr(colon + 1) : "1", ':', most_task_id);
  if (ends.size() != 2 && (ends.size() != 1 || has_step)) return false;
  if (ends.front() > ends.back() || step.size() != 1 || step[0] == 0) return false;
  is_id.resize(std::max<std::size_t>(is_id.size(), ends.back() + 1));
  for (std::int64_t id = ends.front(); id <= ends.back(); id += step[0]) is_id[id] = true;
  return true;
}

std::optional<std::int64_t> parse_seconds(std::string_view text) {
  const std::size_t dash = text.find('-');
  const bool has_days = dash != std::string_view::npos;
  const Numbers days = numbers_in(has_days ? text.substr(0, dash) : "0", ':', INT32_MAX);
  Numbers clock = numbers_in(has_days ? text.substr(dash + 1) : text, ':', INT32_MAX);
  if (days.size() != 1 || clock.empty() || clock.size() > 3) return std::nullopt;
  if (!has_days && clock.size() < 3) clock.insert(clock.begin(), 0);  // It starts with minutes.
  clock.resize(3);
  return ((days[0] * 24 + clock[0]) * 60 + clock[1]) * 60 + clock[2];
}

bool is_resource_name(std::string_view name) {
  const std::vector<std::string_view> parts = split(name, '/');
  return parts.size() == 2 && is_dns_name(parts[0]) &&
         is_dns_name(replace_all(lower(parts[1]), "_", "-"));
}

/// Adds [TYPE:]N. False if it is not that.
bool add_accelerator(Accelerators& accelerators, std::string_view item) {
  constexpr int most = 1'000'000;
  const std::vector<std::string_view> parts = split(item, ':');
  const Numbers count = numbers_in(parts.back(), ':', most);
  const std::string type(parts.size() > 1 ? parts.front() : "");
  if (parts.size() > 2 || count.empty()) return false;
  const bool is_resource = has(type, '/');
  if (is_resource && !is_resource_name(type)) return false;
  if (!is_resource && lower(type) != "gpu") accelerators.model = lower(type);
  return accelerators.counts.emplace(is_resource ? type : gpu_resource, count[0]).second;
}

/// gpu[:TYPE][:N] as [TYPE:]N.
std::string as_gpu_list(const std::string& gres) {
  if (gres == "none") return "0";
  if (gres == "gpu") return "1";
  if (!gres.starts_with("gpu:") || has(gres, ',')) return "";
  return gres.substr(4) + (parse_integer(split(gres, ':').back()) ? "" : ":1");
}

}  // namespace

void refuse(Problems& problems, const Choice& choice, std::string hint) {
  problems.add(fmt::format("{} cannot be '{}'", choice.origin, choice.value), std::move(hint));
}

Array check_array(Problems& problems, const Choice& choice) {
  const std::vector<std::string_view> parts = split(trim(choice.value), '%');
  const Numbers limit = numbers_in(parts.size() == 2 ? parts[1] : "0", '%', INT32_MAX);
  std::string_view ranges = parts[0];
  if (ranges.starts_with('[') && ranges.ends_with(']'))
    ranges = ranges.substr(1, ranges.size() - 2);
  std::vector<bool> is_id;
  if (parts.size() > 2 || limit.empty() ||
      !std::ranges::all_of(split(ranges, ','), [&](auto range) { return add_ids(is_id, range); })) {
    refuse(
        problems, choice,
        fmt::format("Give ids from 0 to {} and rising ranges, as in 0,6,16-32:4%3.", most_task_id));
    return {};
  }
  Array array{.ids = {}};
  for (int id = 0; id < std::ssize(is_id); ++id) {
    if (is_id[id]) array.ids.push_back(id);
  }
  if (limit[0] > 0) array.at_once = static_cast<int>(limit[0]);
  return array;
}

int check_nodes(Problems& problems, const Choice& choice) {
  const Numbers ends = numbers_in(choice.value, '-', INT32_MAX);
  const bool is_range = ends.size() == 2 && ends[0] <= ends[1];
  return check_number(problems, choice.origin, is_range ? std::to_string(ends[0]) : choice.value,
                      {1, most_pods_at_once});
}

std::chrono::seconds check_time(Problems& problems, const Choice& choice) {
  const std::string text = lower(trim(choice.value));
  if (text == "unlimited" || text == "infinite" || text == "-1") return {};
  const std::optional<std::int64_t> seconds = parse_seconds(text);
  if (seconds && *seconds <= INT32_MAX) return std::chrono::seconds(*seconds);
  refuse(problems, choice, "Give M, M:S, H:M:S, D-H, D-H:M or D-H:M:S, or 0 for no limit.");
  return {};
}

std::int64_t check_memory(Problems& problems, const Choice& choice) {
  constexpr std::string_view units = "kmgt";
  constexpr double most_kib = 1e12;
  const std::string text = lower(trim(choice.value));
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string unit = digits == text.size() ? "m" : text.substr(digits);
  const std::optional<double> number = parse_quantity(text.substr(0, digits));
  const std::size_t power = units.find(unit.front());
  if (number && power != std::string_view::npos &&
      has(std::array{"", "b", "i", "ib"}, unit.substr(1))) {
    const double kib = std::ceil(*number * std::pow(1024, power));
    if (kib <= most_kib) return std::llround(kib);
  }
  refuse(problems, choice, "Give megabytes, or a number with K, M, G or T, such as 16G.");
  return 0;
}

std::int64_t check_cpus(Problems& problems, const Choice& choice) {
  constexpr double most = 10'000;
  const double cpus = parse_quantity(trim(choice.value)).value_or(0);
  if (cpus >= 0.001 && cpus <= most) return std::llround(cpus * 1000);
  refuse(problems, choice, "Give a number of CPUs, such as 4 or 0.5.");
  return 1000;
}

int Accelerators::total() const {
  int sum = 0;
  for (const auto& [resource, count] : counts) sum += count;
  return sum;
}

Accelerators check_accelerators(Problems& problems, const Choice& choice) {
  const bool is_gres = choice.option == "gres";
  const std::string list = is_gres ? as_gpu_list(lower(trim(choice.value))) : choice.value;
  Accelerators accelerators{.origin = choice.origin};
  if (std::ranges::all_of(split(list, ','),
                          [&](auto item) { return add_accelerator(accelerators, trim(item)); })) {
    std::erase_if(accelerators.counts, [](const auto& entry) { return entry.second == 0; });
    return accelerators;
  }
  refuse(
      problems, choice,
      is_gres
          ? "xpk has only GPUs of Slurm's generic resources. Give gpu:2 or gpu:h100:2."
          : "Give a number, with or without a model or a resource: 2, h100:2 or google.com/tpu:4.");
  return {.counts = {{gpu_resource, 0}}};
}

}  // namespace xpk::batch
