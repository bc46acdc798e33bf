# The regional quotas of Compute Engine that each family's chips count against.
# A `metric` is in the list of regions, with its usage. Newer hardware has only an `id` in Cloud Quotas,
# which may be shared among families and then has a `dimension`.
v4: {standard: {metric: TPU_PODSLICE_V4}, spot: {metric: PREEMPTIBLE_TPU_PODSLICE_V4}}
v5litepod: {standard: {metric: TPU_LITE_PODSLICE_V5}, spot: {metric: PREEMPTIBLE_TPU_LITE_PODSLICE_V5}}
v5p: {standard: {id: TPU-V5P}, spot: {id: PREEMPTIBLE-TPU-V5P}}
v6e: {standard: {id: TPUS-PER-TPU-FAMILY, dimension: {tpu_family: CT6E}}, spot: {id: PREEMPTIBLE-TPU-V6E}}
tpu7x: {standard: {id: TPUS-PER-TPU-FAMILY, dimension: {tpu_family: tpu7x}}, spot: {id: PREEMPTIBLE-TPU7X}}
l4: {standard: {metric: NVIDIA_L4_GPUS}, spot: {metric: PREEMPTIBLE_NVIDIA_L4_GPUS}}
a100-40gb: {standard: {metric: NVIDIA_A100_GPUS}, spot: {metric: PREEMPTIBLE_NVIDIA_A100_GPUS}}
h100-80gb:
  standard: {id: GPUS-PER-GPU-FAMILY, dimension: {gpu_family: NVIDIA_H100}}
  spot: {metric: PREEMPTIBLE_NVIDIA_H100_GPUS}
h100-mega-80gb:
  standard: {id: GPUS-PER-GPU-FAMILY, dimension: {gpu_family: NVIDIA_H100_MEGA}}
  spot: {id: PREEMPTIBLE-NVIDIA-H100-MEGA-GPUS}
h200-141gb:
  standard: {id: GPUS-PER-GPU-FAMILY, dimension: {gpu_family: NVIDIA_H200}}
  spot: {id: PREEMPTIBLE-NVIDIA-H200-GPUS}
b200:
  standard: {id: GPUS-PER-GPU-FAMILY, dimension: {gpu_family: NVIDIA_B200}}
  spot: {id: PREEMPTIBLE-NVIDIA-B200-GPUS}
m1-megamem-96: {standard: {metric: M1_CPUS}}
n2-standard-4: &n2 {standard: {metric: N2_CPUS}}
n2-standard-32: *n2
n2-standard-64: *n2
