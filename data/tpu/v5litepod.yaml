also_called: v5e
accelerator: tpu-v5-lite-podslice
pathways_name: tpuv5e
cores_per_chip: 1
machine_types: {4: ct5lp-hightpu-4t}
topologies: [2x4, 4x4, 4x8, 8x8, 8x16, 16x16]

chip:
  devices: 1
  hbm_gib: 16
  bf16_tflops: 197
  ici_gb_per_second: 400
  sparse_cores: 0
  embedding_feature: UNSUPPORTED
wrap_around: {multiple_of: 16}
jax_orders:
  - {topologies: [2x2], ids: [0, 1, 3, 2]}
  - {topologies: [2x4], ids: [0, 1, 2, 3, 7, 6, 5, 4]}
  - topologies: [4x4]
    ids: [0, 1, 2, 3, 7, 6, 5, 9, 10, 11, 15, 14, 13, 12, 8, 4]
    needs_one_axis: true
unverified: [embedding_feature]
