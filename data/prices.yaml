# List prices in US dollars an hour, from cloud.google.com/tpu/pricing and Compute Engine's price pages.
# All are second-hand readings of those pages. docs/capacity.md describes the keys.
date: 2026-10-04
families:
  tpu7x:
    - {regions: [us-central1], on-demand: 12, flex: 6}
    - {regions: [europe-west2], on-demand: 13.2, flex: 6}
  v6e:
    - {regions: [us-east5, us-east1], on-demand: 2.7, flex: 1.35}
    - {regions: [europe-west4], on-demand: 2.97, flex: 1.35}
    - {regions: [asia-northeast1], on-demand: 3.24, flex: 1.35}
    - {regions: [us-east5], spot: 1.4, date: 2026-08-07}
    - {regions: [europe-west4], spot: 1.78, date: 2026-08-25}
  v5p:
    - {regions: [us-east5, us-east1], on-demand: 4.2, flex: 2.1}
  v5litepod:
    - {regions: [us-central1, us-east5, us-west1, us-west4], on-demand: 1.2, flex: 0.6}
    - {regions: [europe-west4, asia-southeast1], on-demand: 1.56, flex: 0.6}
  # The reading for v4, those for Spot GPUs and those for N2 had no date of their own.
  v4:
    - {regions: [us-central2], on-demand: 3.22}
  l4:
    - {regions: [us-central1], chips: 4, on-demand: 4, spot: 2.4, date: 2026-09}
  a100-40gb:
    - {regions: [us-central1], on-demand: 3.67, spot: 2.2, date: 2026-09}
  h100-80gb:
    - {regions: [us-central1], chips: 8, on-demand: 88.49, spot: 52.96, date: 2026-09}
  h100-mega-80gb:
    - {regions: [us-central1], chips: 8, on-demand: 93.4, spot: 55.89, date: 2026-09}
  h200-141gb:
    - {regions: [us-central1], chips: 8, on-demand: 84.81, spot: 50.87, date: 2026-09}
  b200:
    - {regions: [us-central1], chips: 8, flex: 64.44, spot: 39.63, date: 2026-09}
  n2-standard-4: &n2
    - {regions: [us-central1], chips: 4, on-demand: 0.194236}
  n2-standard-32: *n2
  n2-standard-64: *n2
