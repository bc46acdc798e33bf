accelerator: tpu-v6e-slice
pathways_name: tpuv6e
cores_per_chip: 1
machine_types: {1: ct6e-standard-1t, 4: ct6e-standard-4t}
network_profile: true
topologies: [1x1, 2x2, 2x4, 4x4, 4x8, 8x8, 8x16, 16x16]
sub_slices: [16x16, 8x16, 8x8, 4x8, 4x4, 2x4]

chip:
  devices: 1
  hbm_gib: 32
  bf16_tflops: 918
  ici_gb_per_second: 800
  sparse_cores: 2
  embedding_feature: V2
wrap_around: {multiple_of: 16}
jax_orders:
  - {topologies: [2x2], ids: [0, 1, 3, 2]}
  - {topologies: [2x4], ids: [0, 1, 2, 3, 7, 6, 5, 4]}
  - topologies: [4x4]
    ids: [0, 1, 2, 3, 7, 6, 5, 9, 10, 11, 15, 14, 13, 12, 8, 4]
    needs_one_axis: true
unverified: [embedding_feature]
