# One entry per family of GPU VMs. A device's name is FAMILY-GPUS, followed by -VARIANT if it has one.
# docs/hardware.md describes the keys.
- family: l4
  accelerator: nvidia-l4
  memory_gib: 24
  machines:
    - {gpus: 1, type: g2-standard-12}
    - {gpus: 2, type: g2-standard-24}
    - {gpus: 4, type: g2-standard-48}
    - {gpus: 8, type: g2-standard-96}

- family: a100-40gb
  accelerator: nvidia-tesla-a100
  memory_gib: 40
  machines:
    - {gpus: 1, type: a2-highgpu-1g}
    - {gpus: 2, type: a2-highgpu-2g}
    - {gpus: 4, type: a2-highgpu-4g}
    - {gpus: 8, type: a2-highgpu-8g}

- family: h100-80gb
  accelerator: nvidia-h100-80gb
  memory_gib: 80
  machines:
    - {gpus: 8, type: a3-highgpu-8g}
  gpudirect: tcpx
  installers: [nccl-tcpx-installer, device-injector]
  topology_labels: if_reserved
  networks:
    - {first: 1, last: 4, name: "{cluster}-net-{i}", mtu: 8244, rule: "{cluster}-internal-{i}",
       subnet: "{cluster}-{location}-sub-{i}", range: 192.168.1.0/24, pair: "vpc{i}"}

- family: h100-mega-80gb
  accelerator: nvidia-h100-mega-80gb
  memory_gib: 80
  machines:
    - {gpus: 8, type: a3-megagpu-8g}
  gpudirect: tcpxo
  installers: [nccl-tcpxo-installer, device-injector]
  topology_labels: if_reserved
  compact: unless_spot
  pool_flags: [--max-pods-per-node=32, --ephemeral-storage-local-ssd=count=16]
  blueprint: a3_mega
  networks:
    - {primary: true, name: "{cluster}-net-0", mtu: 8896,
       subnet: "{cluster}-xpk-gke-a3-megagpu-subnet", range: 10.0.0.0/19}
    - {last: 7, name: "{cluster}-gpunet-{i}", mtu: 8896, rule: "{cluster}-gpunet-{i}-internal",
       subnet: "{cluster}-gpunet-{i}-subnet", range: 192.168.0.0/24, pair: "{cluster}-gpunet-{i}-subnet"}

- family: h200-141gb
  accelerator: nvidia-h200-141gb
  memory_gib: 141
  machines:
    - {gpus: 8, type: a3-ultragpu-8g}
  not_sold: [--on-demand]
  gpudirect: rdma
  installers: [nccl-rdma-installer]
  topology_labels: if_compact
  compact: always
  pool_flags: [--max-pods-per-node=32, --ephemeral-storage-local-ssd=count=32]
  blueprint: a3_ultra
  networks:
    - {primary: true, name: "{cluster}-net-0", mtu: 8896, rule: "{cluster}-internal-0",
       subnet: "{cluster}-sub-0", range: 192.168.0.0/18}
    - {name: "{cluster}-net-1", mtu: 8896, rule: "{cluster}-internal-1",
       subnet: "{cluster}-sub-1", range: 192.168.64.0/18, pair: "{cluster}-sub-1"}
    - {rdma: true, last: 7, name: "{cluster}-rdma-net", mtu: 8896,
       subnet: "{cluster}-rdma-sub-{i}", range: 192.168.128.0/21, pair: "{cluster}-rdma-sub-{i}"}

- family: b200
  accelerator: nvidia-b200
  memory_gib: 180
  machines:
    - {gpus: 8, type: a4-highgpu-8g}
  not_sold: [--on-demand]
  gpudirect: rdma
  installers: [nccl-rdma-installer]
  topology_labels: if_compact
  compact: always
  pool_flags: [--max-pods-per-node=32, --ephemeral-storage-local-ssd=count=32, --disk-type=hyperdisk-balanced]
  blueprint: a4
  networks:
    - {primary: true, name: "{cluster}-net-0", mtu: 8896, rule: "{cluster}-internal-0",
       subnet: "{cluster}-sub-0", range: 192.168.0.0/18}
    - {name: "{cluster}-net-1", mtu: 8896, rule: "{cluster}-internal-1",
       subnet: "{cluster}-sub-1", range: 192.168.64.0/18, pair: gvnic-1}
    - {rdma: true, last: 7, name: "{cluster}-rdma-net", mtu: 8896,
       subnet: "{cluster}-rdma-sub-{i}", range: 192.168.128.0/21, pair: "rdma-{i}"}

- family: gb200
  accelerator: nvidia-gb200
  memory_gib: 186
  topology: 1x72
  machines:
    - {gpus: 4, type: a4x-highgpu-4g}
    - {gpus: 4, type: a4x-highgpu-4g-nolssd, variant: nolssd}
  not_sold: [--on-demand, --spot, --flex]
  processor: arm64
  workload_policy: true
  network_profile: true
  gpudirect: rdma
  installers: [nccl-rdma-installer-a4x]
  topology_labels: if_compact
