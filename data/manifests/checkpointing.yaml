# xpk adds the bucket, the size, the nodes and the key of their taint.
apiVersion: checkpointing.gke.io/v1
kind: CheckpointConfiguration
metadata:
  name: my-checkpointconfiguration
spec:
  tolerations:
    - {operator: Exists, effect: NoSchedule}
  mountOptions:
    - implicit-dirs
    - client-protocol=http1
    - metadata-cache:negative-ttl-secs:0
    - metadata-cache:ttl-secs:-1
    - metadata-cache:stat-cache-max-size-mb:-1
    - metadata-cache:type-cache-max-size-mb:-1
    - file-system:kernel-list-cache-ttl-secs:0
    - read_ahead_kb=1024
    - write:enable-streaming-writes:true
