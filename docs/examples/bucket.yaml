# yaml-language-server: $schema=../spec.schema.json
xpk: storage attach
name: data
cluster: demo
type: gcsfuse
bucket: my-corpus
size: 64
mount-point: /data
readonly: true
auto-mount: true
