# The record of a volume that workloads can mount. Upstream uses the same kind, so the fields are fixed.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: storages.xpk.x-k8s.io}
spec:
  group: xpk.x-k8s.io
  scope: Cluster
  names: {kind: Storage, plural: storages, singular: storage, shortNames: [stg]}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-validations:
            - {rule: self == oldSelf, message: Value is immutable}
          properties:
            spec:
              type: object
              required: [type, cluster, auto_mount, mount_point, readonly, manifest, pv, pvc]
              properties:
                type: {type: string, description: The kind of storage.}
                cluster: {type: string, description: The cluster that it was attached to.}
                auto_mount: {type: boolean, description: Whether every workload mounts it.}
                mount_point: {type: string, description: Its path in the container.}
                readonly: {type: boolean, description: Whether it is mounted read-only.}
                manifest: {type: string, description: Where its creator kept a copy of its objects.}
                pv: {type: string, description: The name of its PersistentVolume.}
                pvc: {type: string, description: The name of its PersistentVolumeClaim.}
