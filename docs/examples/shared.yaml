# One cluster with three kinds of hardware, for two teams.
xpk: cluster create
cluster: shared
tpu-type: v5p-128
num-slices: 4
on-demand: true

pools:
  - {tpu-type: v6e-16, num-slices: 8, spot: true}
  - {device-type: n2-standard-32-1, num-slices: 2, on-demand: true}

teams:
  vision:
    quota: {v5p-128: 128, v6e-16: 64}
    member: [group:vision@example.com]
  speech:
    quota: {v5p-128: 64}
    borrow: 64
    max-time: 24h
    member: [user:lead@example.com]
