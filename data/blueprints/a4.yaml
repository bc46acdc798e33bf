# The modules of an A4 cluster. See a3_mega.yaml.
networks: rdma_networks
modules:
  - id: <cluster>-a4-cluster
    source: modules/scheduler/gke-cluster
    use: [<cluster>-net-0]
    settings: {enable_dcgm_monitoring: true}
  - id: <cluster>-a4-pool
    source: modules/compute/gke-node-pool
    use: [<cluster>-a4-cluster]
    settings: {disk_type: hyperdisk-balanced, local_ssd_count_ephemeral_storage: 32}
  - id: workload-manager-install
    source: modules/management/kubectl-apply
    use: [<cluster>-a4-cluster]
  - id: workload_configmap
    source: modules/management/kubectl-apply
    use: [<cluster>-a4-cluster]
applies_installers: true
