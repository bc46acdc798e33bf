# yaml-language-server: $schema=../spec.schema.json
xpk: cluster create
cluster: gpus
device-type: h200-141gb-8
num-nodes: 4
reservation: my-reservation
authorized-networks: [203.0.113.0/24]
