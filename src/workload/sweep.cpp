#include "xpk/workload/sweep.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"

namespace xpk::workload {
namespace {

constexpr std::size_t most_value_bytes = 1024;

/// Splits at each comma that follows no backslash.
Strings values_in(std::string_view list) {
  Strings values;
  for (const std::string_view part : split(list, ',')) {
    if (values.empty() || !values.back().ends_with('\\')) {
      values.emplace_back(part);
    } else {
      values.back().back() = ',';
      values.back() += part;
    }
  }
  for (std::string& value : values) value = std::string(trim(value));
  return values;
}

Sweep::Axis check_axis(Problems& problems, const std::string& word) {
  const std::size_t sign = word.find('=');
  Sweep::Axis axis{.name = std::string(trim(word.substr(0, sign))),
                   .values = values_in(word.substr(sign + 1))};
  if (sign == std::string::npos || !is_variable_name(axis.name)) {
    problems.add("--sweep takes NAME=VALUE,VALUE",
                 "Name a variable and its values: --sweep LR=1e-4,3e-4.");
  } else if (has(axis.values, "")) {
    problems.add(fmt::format("--sweep gives {} an empty value", axis.name),
                 "Is a shell variable unset, or is there a comma too many?");
  } else if (!is_text(word)) {
    problems.add(fmt::format("--sweep: a value of {} is not UTF-8 text", axis.name));
  } else if (std::ranges::any_of(axis.values,
                                 [](auto& value) { return value.size() > most_value_bytes; })) {
    problems.add(fmt::format("--sweep: a value of {} is over the limit of 1 KiB", axis.name),
                 "Put it in a file, and sweep over the names of such files.");
  }
  return axis;
}

}  // namespace

std::optional<Sweep> Sweep::parse(Problems& problems, const Strings& words) {
  const std::size_t earlier = problems.all().size();
  Sweep sweep;
  Strings sizes;
  double size = 1;
  for (const std::string& word : words) {
    Axis axis = check_axis(problems, word);
    if (is_variable_name(axis.name) && std::ranges::count(sweep.axes, axis.name, &Axis::name) > 0)
      problems.add(fmt::format("--sweep names {} twice", axis.name),
                   "Give all its values in one list.");
    size *= static_cast<double>(axis.values.size());
    sizes.push_back(std::to_string(axis.values.size()));
    sweep.axes.push_back(std::move(axis));
  }
  if (size > limits::sweep_members) {
    problems.add(
        fmt::format("the sweep has {} members, over the limit of 1,000", join(sizes, " x ")),
        "Split it into several sweeps.");
  }
  if (words.empty() || problems.all().size() > earlier) return std::nullopt;
  return sweep;
}

int Sweep::size() const {
  std::size_t size = 1;
  for (const Axis& axis : axes) size *= axis.values.size();
  return static_cast<int>(size);
}

Variables Sweep::values_of(int index) const {
  Variables values;
  std::size_t stride = size();
  for (const auto& [name, choices] : axes) {
    stride /= choices.size();
    values.push_back(
        {.name = name, .value = choices[index / stride % choices.size()], .is_verbatim = true});
  }
  return values;
}

std::string member_name(const std::string& sweep, std::int64_t index) {
  return fmt::format("{}-{}", sweep, index);
}

bool names_a_member(std::string_view name, const std::string& sweep) {
  return name.starts_with(sweep + "-") && name.size() > sweep.size() + 1 &&
         name.find_first_not_of("0123456789", sweep.size() + 1) == std::string_view::npos;
}

}  // namespace xpk::workload
