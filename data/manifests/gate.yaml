# The Job of a gate. xpk adds its name, its image, its command and what it waits for.
apiVersion: batch/v1
kind: Job
metadata:
  labels: {app.kubernetes.io/component: xpk-gate}
spec:
  backoffLimit: 1000000
  ttlSecondsAfterFinished: 0
  template:
    metadata:
      annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "true"}
    spec:
      serviceAccountName: xpk-gate
      automountServiceAccountToken: true
      restartPolicy: OnFailure
      terminationGracePeriodSeconds: 1
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions:
                  - {key: cloud.google.com/gke-nodepool, operator: In, values: [default-pool]}
      containers:
        - name: gate
          resources:
            requests: {cpu: 5m, memory: 32Mi}
          securityContext:
            runAsUser: 65534
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
