also_called: v5e
accelerator: tpu-v5-lite-podslice
pathways_name: tpuv5e
cores_per_chip: 1
machine_types: {4: ct5lp-hightpu-4t}
topologies: [2x4, 4x4, 4x8, 8x8, 8x16, 16x16]
