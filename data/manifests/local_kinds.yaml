# The kinds that a local cluster stores without a schema, unless --crds gives the real ones.
- {api: jobset.x-k8s.io/v1alpha2, kind: JobSet, plural: jobsets, scope: Namespaced}
- {api: kueue.x-k8s.io/v1beta2, kind: Workload, plural: workloads, scope: Namespaced}
- {api: kueue.x-k8s.io/v1beta2, kind: LocalQueue, plural: localqueues, scope: Namespaced}
- {api: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, plural: clusterqueues, scope: Cluster}
- {api: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, plural: resourceflavors, scope: Cluster}
- {api: kueue.x-k8s.io/v1beta2, kind: AdmissionCheck, plural: admissionchecks, scope: Cluster}
- {api: kueue.x-k8s.io/v1beta2, kind: ProvisioningRequestConfig, plural: provisioningrequestconfigs, scope: Cluster}
- {api: kueue.x-k8s.io/v1beta2, kind: Topology, plural: topologies, scope: Cluster}
