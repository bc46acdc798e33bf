#include <algorithm>

#include <fmt/format.h>

#include "xpk/backend/gke/gke.hpp"
#include "xpk/backend/gke/survey.hpp"
#include "xpk/base/checks.hpp"
#include "xpk/base/table.hpp"
#include "xpk/cluster/delete.hpp"
#include "xpk/gcloud/container.hpp"
#include "xpk/kube/names.hpp"

namespace xpk::backend {
namespace {

using cluster::Candidate;

class Failover {
 public:
  Failover(Run& run, Gke& gke, const cluster::Spec& spec) : run_(run), gke_(gke), spec_(spec) {}

  flow::Provisioned take() && {
    run_.observe([&] { observe(); });
    if (has_settled()) return stay();
    run_.observe([&] { check_zones(); });
    order_candidates();
    try {
      return search();
    } catch (const Error&) {
      if (may_have_made_some_) {
        run_.note(fmt::format(
            "What has been made of cluster {0} is billed. The same command goes on from there. "
            "To delete all of it: xpk cluster delete --cluster={0} --project={1} --zone={2}",
            spec_.name, named_.project, gke_.target().place.value().zone));
      }
      throw;
    }
  }

 private:
  void observe() {
    const plan::Outcome listing = run_.executor().read(gcloud::list_clusters(named_));
    found_ = gcloud::find_cluster(named_, spec_.name, listing);
    end_ = run_.executor().now() + spec_.fallback->retry_for;
    if (has_settled()) return;
    for (const Candidate& candidate : candidates_) {
      for (const gcloud::Cluster& other : gcloud::clusters_in(place_of(candidate), listing)) {
        if (other.ref.name != spec_.name || (found_ && other.ref.location == found_->ref.location))
          continue;
        throw Error(
            Fault::failure,
            fmt::format("there is another cluster {} in {}", spec_.name, other.ref.location),
            fmt::format("A try in {} would take it for this one. Leave that zone out, or choose "
                        "another name.",
                        candidate.zone));
      }
    }
  }

  void check_zones() {
    supply::Market market;
    plan::Reads reads;
    std::vector<supply::Kind> kinds;
    for (const Candidate& candidate : candidates_) {
      if (candidate.kind == supply::Kind::reservation) return;
      if (candidate.kind == candidates_.front().kind)
        market.read_zone(reads, place_of(candidate), spec_.device);
      kinds.push_back(candidate.kind);
    }
    market.read_quotas(reads, named_.project, spec_.device, kinds);
    reads.run(run_.executor());
    check_supply(run_, market, spec_, named_.project, candidates_);
  }

  gcloud::Place place_of(const Candidate& candidate) const {
    return gcloud::Place::at(named_.project, candidate.zone);
  }

  std::vector<gcloud::NodePool> slices() const {
    std::vector<gcloud::NodePool> pools = found_.value_or(gcloud::Cluster()).pools;
    std::erase_if(pools, [&](const gcloud::NodePool& pool) {
      return !cluster::pool_index(spec_.name, pool.name);
    });
    return pools;
  }

  /// Whether the cluster has slices that no failover may give up.
  bool has_settled() const {
    return !slices().empty() && found_->label(cluster::search_label).empty();
  }

  /// The candidate that the cluster's slices are of, or the end.
  std::vector<Candidate>::iterator find_present() {
    const std::vector<gcloud::NodePool> pools = slices();
    return std::ranges::find_if(candidates_, [&](const Candidate& candidate) {
      return !pools.empty() && has(pools.front().zones, candidate.zone) &&
             supply::kind_of(pools.front()) == candidate.kind;
    });
  }

  cluster::Spec spec_for(const Candidate& candidate) const {
    cluster::Spec spec = spec_;
    if (candidate.kind != spec.capacity.value().kind)
      spec.capacity = access::Capacity{.kind = candidate.kind};
    if (spec.is_flex()) spec.scales_to_zero = false;
    return spec;
  }

  /// False once the time is up.
  bool pause() {
    constexpr std::chrono::minutes between_rounds(5);
    const auto rest = std::chrono::ceil<std::chrono::seconds>(end_ - run_.executor().now());
    if (rest.count() <= 0) return false;
    const auto delay = std::min<std::chrono::seconds>(between_rounds, rest);
    run_.say(fmt::format("Trying again in {}. Of --retry-for, {} is left.", describe(delay),
                         describe(rest)));
    run_.executor().pause(delay);
    return true;
  }

  /// Jobs may run on the slices that it has, so it grows only where they are.
  flow::Provisioned stay() {
    const auto present = find_present();
    const Candidate candidate = present == candidates_.end() ? candidates_.front() : *present;
    gke_.move_to(candidate.zone);
    cluster::Spec spec = spec_for(candidate);
    while (true) {
      flow::Provisioned made = bring_to_spec(run_, gke_, spec);
      if (!made.failure || !plan::lacks_capacity(made.failure->kind())) return made;
      run_.note(fmt::format("Cluster {} had slices in {} already, so it stays there.", spec.name,
                            made.zone));
      if (made.failure->kind() == plan::ErrorKind::no_quota || !pause()) return made;
      std::tie(spec.slices, spec.device, spec.keeps.size) =
          std::tuple(made.spec.slices, made.spec.device, false);
    }
  }

  /// Goes on where a run that was cut short has got to.
  void order_candidates() {
    auto first = find_present();
    if (first == candidates_.end())
      first = std::ranges::find_if(candidates_, [&](const Candidate& any) { return suits(any); });
    for (const Candidate& candidate : candidates_) attempts_.push_back({.candidate = candidate});
    next_ = first == candidates_.end() ? 0 : first - candidates_.begin();
    Strings texts;
    std::ranges::transform(candidates_, std::back_inserter(texts), &Candidate::text);
    if (texts.size() > 1)
      run_.note(fmt::format("Until all slices stand in one zone, xpk tries {}.", join(texts)));
  }

  bool has_own_networks() const { return !spec_.gpus.networks(spec_.name, named_.region).empty(); }

  /// Whether the control plane that exists can have slices there.
  bool suits(const Candidate& candidate) const {
    if (!found_ || !has(place_of(candidate).locations(), found_->ref.location)) return false;
    const bool is_tied_to_a_zone = std::ranges::any_of(
        spec_.gpus.networks(spec_.name, named_.region), &hardware::Network::is_rdma);
    return !is_tied_to_a_zone || has(found_->zones, candidate.zone);
  }

  flow::Provisioned search() {
    clear_what_was_left();
    do {
      for (std::size_t count = 0; count < attempts_.size(); ++count) {
        if (auto made = try_out(attempts_[(next_ + count) % attempts_.size()]))
          return std::move(*made);
      }
      next_ = 0;
    } while (std::ranges::any_of(candidates_,
                                 [&](const Candidate& any) { return !is_ruled_out(any); }) &&
             pause());
    remove_control_plane();
    may_have_made_some_ = false;
    throw no_capacity();
  }

  void clear_what_was_left() {
    std::vector<gcloud::NodePool> useless = slices();
    if (find_present() != candidates_.end()) {
      std::erase_if(useless, [](const gcloud::NodePool& pool) {
        return pool.status == gcloud::status::running ||
               pool.status == gcloud::status::provisioning;
      });
    }
    cancel(useless);
    if (found_) return;
    std::set<std::string> regions;
    for (const Candidate& candidate : candidates_) {
      if (regions.insert(place_of(candidate).region).second)
        run_.observe([&] { remove_networks(place_of(candidate)); });
    }
  }

  bool is_ruled_out(const Candidate& candidate) const {
    return without_quota_.contains({gcloud::region_of(candidate.zone), candidate.kind}) ||
           (stays_ && !suits(candidate));
  }

  /// Nothing if the zone has no capacity, and the search is to go on.
  std::optional<flow::Provisioned> try_out(cluster::Attempt& attempt) {
    const Candidate& candidate = attempt.candidate;
    if (found_ && !suits(candidate) && !is_ruled_out(candidate)) remove_control_plane();
    if (is_ruled_out(candidate)) {
      if (attempt.tries == 0)
        attempt.outcome = stays_ && !suits(candidate)
                              ? "skipped: the cluster is in " + found_->ref.location
                              : "skipped: no quota in the region";
      return std::nullopt;
    }

    run_.if_real([&] {
      run_.say(fmt::format("Trying {}.", candidate.text()));
      may_have_made_some_ = true;
    });
    ++attempt.tries;
    std::optional<flow::Provisioned> made = provision(candidate);
    if (made) {
      attempt.outcome = made->failure ? "failed" : "made";
      made->attempts = attempts_;
      std::erase_if(made->attempts,
                    [](const cluster::Attempt& any) { return any.outcome.empty(); });
      return made;
    }
    const bool lacks_quota = last_failure_->kind() == plan::ErrorKind::no_quota;
    attempt.outcome = lacks_quota ? "no quota" : "out of stock";
    if (lacks_quota) without_quota_.emplace(gcloud::region_of(candidate.zone), candidate.kind);
    run_.say(fmt::format("No luck with {}: {}.", candidate.text(), attempt.outcome));
    found_ = gcloud::find_cluster(place_of(candidate), spec_.name,
                                  run_.executor().read(gcloud::list_clusters(named_)));
    // Those that stand are of no use without the others, and GKE would fill the rest some day.
    cancel(slices());
    if (!found_) remove_networks(place_of(candidate));
    if (found_ && found_->status == gcloud::status::error) remove_control_plane();
    return std::nullopt;
  }

  /// Nothing, and a `last_failure_`, for a lack of capacity. The default pool can meet that too.
  std::optional<flow::Provisioned> provision(const Candidate& candidate) {
    cluster::Spec spec = spec_for(candidate);
    spec.searches_from = named_.zone;
    if (gcloud::is_zone(candidate.zone)) gke_.move_to(candidate.zone);  // A dry run may lack it.
    try {
      return bring_to_spec(run_, gke_, spec);
    } catch (const plan::StepError& error) {
      if (!plan::lacks_capacity(error.kind())) throw;
      last_failure_ = error;
    }
    return std::nullopt;
  }

  bool answers() const {
    return found_->status != gcloud::status::error && !gcloud::is_in_transition(found_->status);
  }

  /// If one of them is in use, it cancels only those that have failed, and throws Error.
  void cancel(const std::vector<gcloud::NodePool>& pools) {
    if (pools.empty() || found_->status == gcloud::status::stopping) return;
    std::map<std::string, std::set<std::string>> tenants;
    if (answers() ||
        std::ranges::count(pools, gcloud::status::running, &gcloud::NodePool::status) > 0) {
      run_.connector().connect(*found_, [&](const access::Link& trial) {
        tenants = cluster::Occupancy::observe(run_.executor(), trial.context).tenants_by_pool();
      });
    }
    const auto is_busy = [&](const gcloud::NodePool& pool) { return !tenants[pool.name].empty(); };
    const auto busy = std::ranges::find_if(pools, is_busy);
    plan::Plan plan;
    for (const gcloud::NodePool& pool : pools) {
      if (busy != pools.end() && (is_busy(pool) || pool.status == gcloud::status::running))
        continue;
      plan.add({.title = "Cancel node pool " + pool.name,
                .action = gcloud::delete_node_pool(found_->ref, pool.name),
                .effect = plan::Effect::destroy});
    }
    run_.execute(plan);
    if (busy != pools.end()) {
      const std::set<std::string>& names = tenants[busy->name];
      throw Error(Fault::failure,
                  fmt::format("cluster {} lacks some slices, but cannot move: {} is in use",
                              spec_.name, busy->name),
                  fmt::format("Running on it: {}. To keep the cluster in {}, run this again with "
                              "that zone and no fallback.",
                              some_of(Strings(names.begin(), names.end())), join(busy->zones)));
    }
    std::erase_if(found_->pools, [&](const gcloud::NodePool& pool) {
      return std::ranges::count(pools, pool.name, &gcloud::NodePool::name) > 0;
    });
  }

  /// Whether a failover made the cluster, and nobody has put anything in it since.
  bool is_disposable() {
    if (found_->label(cluster::search_label) != cluster::made_for_it) return false;
    const auto is_usual = [](const gcloud::NodePool& pool) {
      return pool.name == kube::default_pool || pool.name == kube::pathways_pool;
    };
    if (found_->status == gcloud::status::stopping) return true;
    if (!std::ranges::all_of(found_->pools, is_usual)) return false;
    bool is_empty = true;
    if (answers()) {
      run_.connector().connect(*found_, [&](const access::Link& trial) {
        const std::optional<Strings> holdings =
            cluster::observe_holdings(run_.executor(), trial.context);
        is_empty = holdings ? holdings->empty()
                            : cluster::Occupancy::observe(run_.executor(), trial.context)
                                  .tenants_by_pool()
                                  .empty();
      });
    }
    return is_empty;
  }

  void remove_control_plane() {
    if (!found_ || stays_) return;
    stays_ = !is_disposable();
    if (stays_) return;
    const gcloud::Place place = gcloud::Place::at(named_.project, found_->ref.location);
    run_.execute(cluster::plan_delete(*found_, Strings()));
    found_.reset();
    remove_networks(place);
  }

  void remove_networks(const gcloud::Place& place) {
    if (!has_own_networks()) return;
    plan::Executor& executor = run_.executor();
    const cluster::Vpc vpc = cluster::Vpc::observe(executor, place, spec_.name,
                                                   executor.read(cluster::Vpc::list(place)));
    run_.execute(cluster::plan_network_removal(place, spec_.name, vpc));
  }

  Error no_capacity() const {
    std::vector<Strings> rows = {{"ZONE", "CAPACITY", "TRIES", "OUTCOME"}};
    for (const auto& [candidate, tries, outcome] : attempts_)
      rows.push_back({candidate.zone, std::string(access::short_name(candidate.kind)),
                      std::to_string(tries), outcome});
    std::string hint = format_table(rows);
    if (last_failure_)
      hint += fmt::format("The last time, GKE said: {}\n",
                          lines(last_failure_->problems().front().hint).front());
    hint += found_ ? fmt::format(
                         "No slice is left. The control plane in {} stays: it was there before, or "
                         "is in use.\n",
                         found_->ref.location)
                   : "Nothing that was made for it is left.\n";
    hint += fmt::format("For other places: xpk capacity {} {} --project={}", spec_.device.name,
                        spec_.device.size_flag(spec_.vms()), named_.project);
    return {Fault::failure, fmt::format("no zone has {}", spec_.device.amount(spec_.vms())), hint};
  }

  Run& run_;
  Gke& gke_;
  const cluster::Spec& spec_;
  gcloud::Place named_ = gke_.named_place();
  std::vector<Candidate> candidates_ = cluster::candidates_of(spec_, named_.zone);
  std::vector<cluster::Attempt> attempts_;  ///< One for each of those.
  std::size_t next_ = 0;                    ///< The one with which the round starts.
  process::Time end_;
  std::optional<gcloud::Cluster> found_;
  bool stays_ = false;  ///< Whether its control plane may not be removed.
  bool may_have_made_some_ = false;
  std::set<std::pair<std::string, supply::Kind>> without_quota_;  ///< By region.
  std::optional<plan::StepError> last_failure_;
};

}  // namespace

flow::Provisioned fail_over(Run& run, Gke& gke, const cluster::Spec& spec) {
  return Failover(run, gke, spec).take();
}

}  // namespace xpk::backend
