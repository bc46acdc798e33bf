# yaml-language-server: $schema=../spec.schema.json
xpk: workload create
cluster: demo
workload: train
tpu-type: v5p-128
num-slices: 2
docker-image: us-docker.pkg.dev/my-project/images/trainer:v1
max-restarts: 3
env:
  STEPS: 100000
  RUN_NAME: $(JOBSET_NAME)
mount:
  - gs://my-corpus:/data:ro
  - gs://my-runs:/out
command: |
  set -e
  python3 prepare.py /data
  python3 train.py --steps "$STEPS" --checkpoints "/out/$RUN_NAME"
