accelerator: tpu-v5p-slice
pathways_name: tpuv5
cores_per_chip: 2
machine_types: {4: ct5p-hightpu-4t}
topologies: [2x2x1, 2x2x2, 2x2x4, 2x4x4]
cubes: {edge: 4, most: 140, longest_axis: 256}
preferred: [
  4x8x8, 4x8x12, 8x8x8, 4x12x12, 4x8x20, 8x8x12, 4x8x28, 4x12x20, 8x8x16, 8x12x12, 8x8x20,
  4x12x28, 4x8x44, 8x12x16, 4x20x20, 4x8x52, 12x12x12, 8x8x28, 8x12x20, 8x16x16, 4x12x44, 4x8x68,
  4x20x28, 12x12x16, 4x8x76, 4x12x52, 8x16x20, 8x12x28, 8x8x44, 12x12x20, 4x8x92, 12x16x16,
  4x28x28, 8x20x20, 4x12x68, 8x8x52, 12x12x24, 4x20x44, 8x16x28, 4x12x76, 4x8x116, 12x16x20,
  4x8x124, 12x12x28, 16x16x16, 8x12x44, 8x8x68, 8x20x28, 12x16x24, 12x20x20, 8x8x76, 8x12x52,
  16x16x20, 12x12x36, 12x16x28, 8x16x44, 12x20x24, 8x8x92, 16x16x24, 12x24x24, 16x20x28]

chip:
  devices: 1
  hbm_gib: 95
  bf16_tflops: 459
  ici_gb_per_second: 1200
  sparse_cores: 4
  embedding_feature: V2
wrap_around: {multiple_of: 4, all_or_none: true}
jax_orders:
  - {topologies: [2x2x2], ids: [0, 1, 3, 2, 6, 7, 5, 4]}
unverified: [embedding_feature]
