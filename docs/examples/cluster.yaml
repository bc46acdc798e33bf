# yaml-language-server: $schema=../spec.schema.json
xpk: cluster create
cluster: demo
zone: us-east5-a
tpu-type: v5p-128
num-slices: 2
spot: true
enable-gcsfuse-csi-driver: true
