#include "xpk/storage/spec.hpp"

#include <cctype>
#include <cmath>

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/quantity.hpp"
#include "xpk/gcloud/buckets.hpp"
#include "xpk/storage/mount.hpp"
#include "xpk/storage/volumes.hpp"

namespace xpk::storage {
namespace {

bool is_given(std::string_view value) { return !trim(value).empty(); }

std::string given_or(std::string_view value, std::string_view otherwise) {
  return std::string(trim(is_given(value) ? value : otherwise));
}

void refuse_value(Problems& problems, std::string_view flag, std::string_view value,
                  std::string hint) {
  problems.add(is_given(value) ? fmt::format("{} cannot be '{}'", flag, value)
                               : fmt::format("{} is required", flag),
               std::move(hint));
}

bool check_truth(Problems& problems, std::string_view flag, std::string_view text) {
  const std::string word = lower(trim(text));
  if (word != "true" && word != "false") refuse_value(problems, flag, text, "Give true or false.");
  return word == "true";
}

std::optional<Type> check_type(Problems& problems, const Options& options) {
  const Strings names = type_names(options.creates);
  if (const std::string name = lower(trim(options.type)); has(names, name))
    return *std::ranges::find(types, name, &Type::name);
  refuse_value(
      problems, "--type", options.type,
      options.creates
          ? "xpk creates only gcpfilestore. For the others, see `xpk storage attach --help`."
          : "Give one of " + join(names) + ".");
  return std::nullopt;
}

/// As for gcloud, a GB is a GiB and a TB a TiB.
std::int64_t check_size(Problems& problems, std::string_view text) {
  constexpr double most = 1e9;
  const std::string size = lower(trim(text));
  const std::size_t split_at = std::min(size.find_first_not_of("0123456789."), size.size());
  const std::string_view unit = trim(std::string_view(size).substr(split_at));
  const bool is_tera = has(Strings{"t", "tb", "ti", "tib"}, unit);
  const double amount = parse_quantity(size.substr(0, split_at)).value_or(0) * (is_tera ? 1024 : 1);
  if ((is_tera || has(Strings{"", "g", "gb", "gi", "gib"}, unit)) && amount >= 1 &&
      amount <= most && amount == std::floor(amount)) {
    return static_cast<std::int64_t>(amount);
  }
  refuse_value(problems, "--size", text, "Give a whole number of GiB, such as 1024, or 2.5TB.");
  return 0;
}

Strings mount_options_in(std::string_view text) {
  Strings options;
  for (const std::string_view option : split(text, ',')) {
    if (is_given(option)) options.emplace_back(trim(option));
  }
  return options;
}

void check_bucket(Problems& problems, const Options& options, Spec& spec) {
  spec.bucket = given_or(options.bucket, options.name);
  if (spec.bucket.starts_with("gs://")) spec.bucket.erase(0, std::string_view("gs://").size());
  if (spec.bucket.ends_with('/')) spec.bucket.pop_back();
  if (!gcloud::is_bucket_name(spec.bucket)) {
    problems.add(fmt::format("'{}' is not the name of a bucket", spec.bucket),
                 "Give one as --bucket. For a folder of it, add "
                 "--mount-options=implicit-dirs,only-dir=FOLDER.");
  }
  spec.gibibytes = check_size(problems, options.size);
  spec.mount_options = mount_options_in(options.mount_options.value_or("implicit-dirs"));
  spec.prefetches = options.prefetches;
}

void check_filestore(Problems& problems, const Options& options, Spec& spec) {
  spec.instance = check_instance_name(problems, given_or(options.instance, options.name));
  spec.share = trim(options.share);
  spec.access_mode = given_or(options.access_mode, spec.access_mode);
  spec.mount_options = mount_options_in(options.mount_options.value_or(""));
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  };
  if (!std::ranges::all_of(spec.share, is_plain) || (options.creates && spec.share.empty())) {
    refuse_value(problems, "--vol", options.share,
                 "Give the name of the share, in letters, digits and underscores.");
  }
  if (!options.creates) return;
  const Tier tier = *std::ranges::find(tiers, options.tier, &Tier::name);
  spec.tier = tier;
  spec.gibibytes = check_size(problems, options.size);
  if (spec.gibibytes != 0 && spec.gibibytes < tier.least_gibibytes) {
    problems.add(
        fmt::format("a {} instance cannot be as small as {} GiB", tier.name, spec.gibibytes),
        fmt::format("Give --size {} or more, or another --tier.", tier.least_gibibytes));
  }
}

void note_idle_flags(Problems& problems, const Options& options, const Type& type) {
  const bool has_manifest = is_given(options.manifest);
  const bool makes_bucket = type == fuse && !has_manifest;
  const bool makes_share = type == filestore && !has_manifest;
  Strings idle;
  const auto consider = [&](const char* flag, bool is_there, bool is_used) {
    if (is_there && !is_used) idle.emplace_back(flag);
  };
  consider("--bucket", is_given(options.bucket), makes_bucket);
  consider("--size", is_given(options.size), makes_bucket || options.creates);
  consider("--no-prefetch-metadata", !options.prefetches, makes_bucket);
  consider("--mount-options", is_given(options.mount_options.value_or("")), !has_manifest);
  consider("--instance", is_given(options.instance), type == filestore);
  consider("--vol", is_given(options.share), makes_share || options.creates);
  consider("--access-mode", is_given(options.access_mode), makes_share);
  consider("--enable-legacy-lustre-port", options.legacy_lustre_port, type == lustre);
  if (idle.empty()) return;
  problems.note(fmt::format("Storage of type {}{} has no use for {}.", type.name,
                            has_manifest ? " with a manifest" : "", join(idle)));
}

Record check_record(Problems& problems, const Options& options) {
  const std::string name = check_storage_name(problems, options.name);
  Record record = Record::named(name, options.space);
  if (is_given(options.mount_point)) {
    record.mount_point = check_mount_point(problems, "--mount-point", options.mount_point);
  }
  if (record.mount_point.empty() || record.mount_point == "/dev/shm") {
    refuse_value(problems, "--mount-point", options.mount_point,
                 "Give a path that is free in the containers, such as /data.");
  }
  record.readonly = check_truth(problems, "--readonly", options.readonly);
  record.auto_mount = check_truth(problems, "--auto-mount",
                                  given_or(options.auto_mount, options.creates ? "true" : ""));
  return record;
}

}  // namespace

Strings type_names(bool to_create) {
  Strings names;
  for (const Type& type : types) {
    if (!to_create || type == filestore) names.emplace_back(type.name);
  }
  return names;
}

std::string check_storage_name(Problems& problems, std::string_view text) {
  std::string name(trim(text));
  if (!is_dns_name(name) || !is_dns_name(name + "-pvc")) {
    problems.add(fmt::format("storage cannot be named '{}'", name),
                 "Use lower-case letters, digits, hyphens and dots. A bucket of another name goes "
                 "in --bucket.");
  }
  return name;
}

std::string check_instance_name(Problems& problems, std::string_view text) {
  std::string name(trim(text));
  if (!is_dns_label(name) || std::isalpha(static_cast<unsigned char>(name[0])) == 0) {
    problems.add(fmt::format("a Filestore instance cannot be named '{}'", name),
                 "Its name has lower-case letters, digits and hyphens, and starts with a letter.");
  }
  return name;
}

Spec make_spec(Problems& problems, const Options& options) {
  Spec spec{.record = check_record(problems, options)};
  const std::optional<Type> type = check_type(problems, options);
  if (!type) return spec;
  spec.type = *type;
  spec.record.type = type->name;
  spec.legacy_lustre_port = type == lustre && options.legacy_lustre_port;
  note_idle_flags(problems, options, *type);
  if (type == filestore) check_filestore(problems, options, spec);
  if (is_given(options.manifest)) {
    read_manifest(problems, options.manifest, spec);
  } else if (type == fuse) {
    check_bucket(problems, options, spec);
  } else if (type != filestore) {
    const bool is_alone = problems.all().empty();
    problems.add(fmt::format("storage of type {} needs --manifest", type->name),
                 "Give a YAML file with its PersistentVolume and PersistentVolumeClaim.");
    if (is_alone) problems.raise(Fault::failure);
  }
  return spec;
}

}  // namespace xpk::storage
