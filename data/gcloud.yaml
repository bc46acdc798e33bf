# Flags of `container clusters create` and `node-pools create` that gcloud 588 has only on its beta
# track. Not every install has that track, so xpk uses it only for a call with one of these.
beta_flags:
  - --allow-route-overlap
  - --binauthz-policy-bindings
  - --control-node-pool
  - --cross-connect-subnetworks
  - --datapath-provider
  - --enable-alts
  - --enable-ambient-networking
  - --enable-attestation
  - --enable-experimental-vertical-pod-autoscaling
  - --enable-gcfs
  - --enable-gke-oidc
  - --enable-logging-monitoring-system-only
  - --enable-managed-mldiagnostics
  - --enable-master-metrics
  - --enable-otlp-ingestion-endpoint
  - --enable-pod-security-policy
  - --enable-scheduled-upgrades
  - --enable-system-telemetry-collection
  - --enable-tpu-service-networking
  - --enable-workload-certificates
  - --enable-workload-config-audit
  - --enable-workload-log-collection
  - --enable-workload-monitoring-eap
  - --enable-workload-vulnerability-scanning
  - --ephemeral-storage
  - --host-maintenance-interval
  - --identity-provider
  - --istio-config
  - --jwt-authenticator-config
  - --kubernetes-objects-changes-target
  - --kubernetes-objects-snapshots-target
  - --linked-runners-mode
  - --local-ssd-encryption-mode
  - --maintenance-interval
  - --managed-config
  - --master-logs
  - --node-pool-upgrade-concurrency-config
  - --private-cluster
  - --runner-pool-control-mode
  - --security-mode
  - --target-node-version
  - --tee-policy

# The release whose notes first list a flag for the usual track. Older flags are left out.
first_release:
  --accelerator-network-profile: 563
  --accelerator-topology-mode: 567
  --enable-legacy-lustre-port: 530
  --enable-slice-controller: 581
  --flex-start: 516

# The same for --add-maintenance-exclusion-until-end-of-support, which came to each command in turn.
first_release_with_exclusions: {clusters: 545, node-pools: 569}
