#include "xpk/storage/attach.hpp"

#include <fmt/format.h>

#include "conflicts.hpp"
#include "xpk/access/records.hpp"
#include "xpk/base/data.hpp"
#include "xpk/gcloud/buckets.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/storage/mount.hpp"
#include "xpk/storage/volumes.hpp"

namespace xpk::storage {
namespace {

using plan::Effect;

/// Adds a step that follows all that the plan has.
void add_next(plan::Plan& plan, plan::Step step) { plan.then(plan::Plan({std::move(step)})); }

class AttachPlanner {
 public:
  AttachPlanner(const Spec& spec, const State& state, const access::Link& link)
      : spec_(spec), state_(state), link_(link) {}

  Attachment plan() && {
    std::vector<Json> objects = wanted_objects();
    for (Json& object : objects) {
      if (kube::kind_of(object) == "PersistentVolume" && at(object, "/spec/csi").is_object())
        fit_among_others(object);
    }
    check_conflicts(problems_, spec_, state_, objects);
    check_bucket();
    problems_.raise(Fault::failure);
    for (const std::string& note : problems_.notes()) result_.preparation.note(note);

    if (state_.cluster) {
      add_driver(*state_.cluster);
      if (spec_.tier) add_instance();
    } else if (link_.abilities.has_real_nodes) {
      result_.preparation.note(fmt::format(
          "xpk cannot switch on drivers in this cluster. It needs {}.", spec_.type.driver));
    }
    add_objects(objects);
    add_record();
    return std::move(result_);
  }

 private:
  std::vector<Json> wanted_objects() {
    if (spec_.type == filestore && state_.cluster) check_instance();
    if (!spec_.manifest.empty()) return spec_.manifest;
    if (spec_.type == fuse) return bucket_objects(spec_);
    return filestore_objects(spec_, instance(), network());
  }

  /// Kubernetes lets nothing change in the source of a volume that exists. And the kubelet never
  /// starts a pod with two volumes of one handle, so a second one gets a suffix.
  void fit_among_others(Json& volume) const {
    Json& source = volume["spec"]["csi"];
    const std::string handle = text_at(source, "/volumeHandle");
    const std::string own_handle = handle + ":" + kube::name_of(volume);
    const Json& old = at(kube::find_object(state_.objects, volume), "/spec/csi");
    const bool is_taken = std::ranges::any_of(state_.objects, [&](const Json& other) {
      return text_at(other, "/spec/csi/volumeHandle") == handle;
    });
    const bool takes_a_suffix = spec_.type == fuse || spec_.type == filestore;
    if (old.is_null() ? is_taken && takes_a_suffix : text_at(old, "/volumeHandle") == own_handle)
      source["volumeHandle"] = own_handle;
    if (!old.is_null() && source.contains("volumeAttributes") &&
        !at(old, "/volumeAttributes").contains(own_account_attribute)) {
      source["volumeAttributes"].erase(own_account_attribute);
      if (source["volumeAttributes"].empty()) source.erase("volumeAttributes");
    }
  }

  std::string network() const { return state_.cluster ? state_.cluster->network : "default"; }

  /// The one that exists, or else the one to be.
  gcloud::Filestore instance() const {
    if (state_.instance) return *state_.instance;
    gcloud::Filestore instance = local_instance(spec_.instance);
    if (!spec_.share.empty()) instance.share = spec_.share;
    if (!spec_.tier) return instance;
    instance.tier = spec_.tier->name;
    instance.gibibytes = spec_.gibibytes;
    if (!state_.place) return instance;
    instance.project = state_.place->project;
    instance.location = spec_.tier->is_zonal ? state_.place->zone : state_.place->region;
    instance.network = network();
    instance.cluster = link_.cluster;
    instance.address = "<ADDRESS>";
    return instance;
  }

  void check_instance() {
    if (!state_.instance && !spec_.tier)
      throw no_such_instance(state_.place.value(), spec_.instance);
    const gcloud::Filestore found = instance();
    if (found.location.empty()) {
      throw Error(Fault::usage, fmt::format("a {} instance needs a zone", found.tier),
                  "Give one as --zone, or choose --tier REGIONAL.");
    }
    if (!state_.instance) return;
    if (spec_.tier && !is_unfinished(found)) {
      throw Error(
          Fault::failure,
          fmt::format("Filestore instance {} exists, in {}", found.name, found.location),
          "To use it, type attach in place of create. For a new one, give another --instance.");
    }
    if (found.address.empty() && !(spec_.tier && found.state == "CREATING")) {
      throw Error(Fault::failure, fmt::format("Filestore instance {} has no address", found.name),
                  fmt::format("Its state is {}.", found.state));
    }
    if (spec_.manifest.empty() && !spec_.share.empty() && spec_.share != found.share) {
      problems_.add(fmt::format("Filestore instance {} has no share {}", found.name, spec_.share),
                    fmt::format("Pass --vol {}, or leave the flag out.", found.share));
    }
    if (const std::string ours = network();
        split(found.network, '/').back() != split(ours, '/').back()) {
      problems_.note(fmt::format(
          "Filestore instance {} is on network {} and the cluster on {}, so pods may not reach it.",
          found.name, found.network, ours));
    }
  }

  /// Whether an earlier run of this very command made the instance, and was cut short.
  bool is_unfinished(const gcloud::Filestore& found) const {
    return mark(creation_mark()) == spec_.record.name && found.share == spec_.share &&
           found.gibibytes == spec_.gibibytes && spec_.tier && found.tier == spec_.tier->name;
  }

  void check_bucket() {
    if (state_.lacks_uniform_access) {
      problems_.add(fmt::format("gs://{} does not have uniform bucket-level access", spec_.bucket),
                    gcloud::uniform_access_hint(spec_.bucket));
    }
    if (!state_.lacks_bucket) return;
    if (spec_.record.auto_mount) {
      problems_.add("there is no bucket gs://" + spec_.bucket,
                    "With --auto-mount true, no workload could start. Create it first.");
    } else {
      problems_.note(fmt::format("There is no bucket gs://{} yet.", spec_.bucket));
    }
  }

  void add_driver(const gcloud::Cluster& cluster) {
    const auto update = [&](std::string title, const std::string& flag) {
      add_next(result_.preparation, {.title = std::move(title),
                                     .action = gcloud::update_cluster(cluster.ref, {flag}),
                                     .effect = Effect::change});
    };
    if (spec_.type == fuse) note_pools_without_identity(cluster);
    if (spec_.type == fuse && !cluster.has_identity) {
      update("Switch on Workload Identity",
             "--workload-pool=" + gcloud::workload_pool(cluster.ref.project));
    }
    const std::string addon(spec_.type.addon);
    const bool is_off = !has(cluster.addons, addon) ||
                        (spec_.legacy_lustre_port && !cluster.has_legacy_lustre_port);
    const bool renews = spec_.type == lustre && (is_off || !mark(access::lustre_mark).empty());
    if (renews && mark(access::lustre_mark).empty())
      add_mark(result_.preparation, "Note that the nodes lack Lustre", access::lustre_mark, "true");
    if (is_off && spec_.legacy_lustre_port) {
      update("Switch on " + addon + " with the legacy port", "--enable-legacy-lustre-port");
    } else if (is_off) {
      update("Switch on " + addon, "--update-addons=" + addon + "=ENABLED");
    }
    if (renews) add_renewals(cluster);
  }

  void note_pools_without_identity(const gcloud::Cluster& cluster) {
    Strings pools;
    for (const gcloud::NodePool& pool : cluster.pools) {
      if (!pool.has_identity && pool.name != kube::default_pool) pools.push_back(pool.name);
    }
    if (pools.empty()) return;
    result_.preparation.note(fmt::format(
        "The nodes of {} lack Workload Identity, which pods off the host's network need for a "
        "bucket. To renew them, repeat the command that made the cluster with "
        "--enable-gcsfuse-csi-driver.",
        some_of(pools)));
  }

  /// Only new nodes get the Lustre driver.
  void add_renewals(const gcloud::Cluster& cluster) {
    plan::Plan renewals;
    for (const gcloud::NodePool& pool : cluster.pools) {
      if (pool.status == gcloud::status::stopping || pool.status == gcloud::status::error) continue;
      renewals.add({
          .title = fmt::format("Renew the nodes of pool {} for Lustre", pool.name),
          .action = gcloud::upgrade_node_pool(cluster.ref, pool.name, pool.version),
          .effect = Effect::change,
          .loss = fmt::format(
              "Node pool {} gets new nodes, for Lustre. What runs on it is stopped.", pool.name),
      });
    }
    add_mark(result_.preparation.then(renewals), "Note that the nodes have Lustre",
             access::lustre_mark, nullptr);
  }

  /// It comes after the driver, so that a failure there leaves nothing to pay for.
  void add_instance() {
    const gcloud::Filestore wanted = instance();
    plan::Plan& plan = result_.preparation;
    if (!state_.instance) {
      add_mark(plan, "Note that the instance is being made", creation_mark(), spec_.record.name);
      add_next(plan,
               {.title = fmt::format("Create Filestore instance {} in {} ({} GiB, {})", wanted.name,
                                     wanted.location, wanted.gibibytes, wanted.tier),
                .action = gcloud::create_filestore(wanted),
                .effect = Effect::add});
    } else if (wanted.state == "CREATING") {
      add_next(plan, {.title = "Wait for Filestore instance " + wanted.name,
                      .action = gcloud::await_filestore(wanted)});
    }
  }

  void add_objects(std::vector<Json> objects) {
    const Record& record = spec_.record;
    const Json& volume = kube::find_object(state_.objects, volume_identity(record.volume));
    const Json claim = claim_identity(record.claim, record.space);
    // Of its own objects xpk changes none, and so never resizes a claim.
    std::erase_if(objects, [&](const Json& wanted) {
      const Json& old = kube::find_object(state_.objects, wanted);
      return !old.is_null() && (spec_.manifest.empty() || kube::is_satisfied_by(wanted, old));
    });
    if (objects.empty()) return;
    if (!volume.is_null() && kube::find_object(state_.objects, claim).is_null()) {
      if (spec_.manifest.empty())
        objects.back()["spec"]["resources"]["requests"] = at(volume, "/spec/capacity");
      if (!text_at(volume, "/spec/claimRef/uid").empty()) add_release();
    }

    std::vector<Json> judged;
    std::ranges::copy_if(objects, std::back_inserter(judged), is_volume_kind);
    if (!spec_.manifest.empty() && !judged.empty()) {
      plan::Run validation = kube::apply(link_.context, std::move(judged));
      validation.argv.emplace_back("--dry-run=server");
      result_.checks.add({.title = "Validate the manifest", .action = std::move(validation)});
    }
    Strings names;
    for (const Json& object : objects)
      names.push_back(kube::kind_of(object) + " " + kube::name_of(object));
    add_next(result_.objects, {.title = "Apply " + some_of(names),
                               .action = kube::apply(link_.context, std::move(objects)),
                               .effect = Effect::add});
  }

  /// A volume remembers the uid of its lost claim, and would take no new one.
  void add_release() {
    const std::string& volume = spec_.record.volume;
    const Json owner = {{"uid", nullptr}, {"resourceVersion", nullptr}};
    add_next(result_.objects, {.title = "Free volume " + volume + " of its lost claim",
                               .action = kube::patch(link_.context, volume_identity(volume),
                                                     {{"spec", {{"claimRef", owner}}}}),
                               .effect = Effect::change});
  }

  /// Workloads mount what has a Storage object, so that comes when all else is there.
  void add_record() {
    plan::Plan& plan = result_.objects;
    if (!state_.has_crd) {
      add_next(plan,
               {.title = "Add the Storage CRD",
                .action = kube::apply(
                    link_.context, std::vector<Json>(1, data::json("manifests/storage_crd.yaml"))),
                .effect = Effect::add});
    }
    if (find_record(state_.records, spec_.record.name) == nullptr) {
      add_next(plan, {.title = "Record storage " + spec_.record.name,
                      .action = kube::apply(
                          link_.context, std::vector<Json>(1, spec_.record.object(link_.cluster))),
                      .effect = Effect::add});
    }
    if (state_.cluster && spec_.type == filestore && (spec_.tier || !mark(creation_mark()).empty()))
      add_mark(plan, "Note that the instance is attached", creation_mark(), nullptr);
  }

  std::string creation_mark() const { return access::filestore_mark_prefix + spec_.instance; }

  std::string mark(const std::string& key) const {
    return access::Records::among(state_.objects, link_.cluster).metadata[key];
  }

  /// Tells the next run of work that this one may not finish. Null takes the mark away.
  void add_mark(plan::Plan& plan, std::string title, const std::string& key, const Json& value) {
    Json config_map = access::Records::identities(link_.cluster).back();
    const bool exists = !kube::find_object(state_.objects, config_map).is_null();
    const Json patch = {{"data", {{key, value}}}};
    plan::Run run = kube::patch(link_.context, config_map, patch);
    if (!exists && !value.is_null()) {
      config_map.update(patch);
      run = kube::create(link_.context, config_map);
    }
    add_next(plan, {.title = std::move(title), .action = std::move(run)});
  }

  const Spec& spec_;
  const State& state_;
  const access::Link& link_;
  Problems problems_;
  Attachment result_;
};

}  // namespace

Attachment plan_attach(const Spec& spec, const State& state, const access::Link& link) {
  return AttachPlanner(spec, state, link).plan();
}

Error no_such_instance(const gcloud::Place& place, const std::string& name) {
  return {Fault::failure,
          fmt::format("project {} has no Filestore instance {} in {}", place.project, name,
                      join(place.locations(), " or ")),
          "`gcloud filestore instances list` shows those that it has."};
}

gcloud::Filestore local_instance(const std::string& name) {
  return {.project = "local",
          .location = "local",
          .name = name,
          .tier = "REGIONAL",
          .share = "default",
          .gibibytes = 1024,
          .address = "192.0.2.1"};
}

}  // namespace xpk::storage
