# The values of --priority. Kueue preempts a lower one for a higher one.
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: very-low}
  value: 100
  description: Very Low
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: low}
  value: 250
  description: Low
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: medium}
  value: 500
  description: Medium
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: high}
  value: 750
  description: High
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: very-high}
  value: 1000
  description: Very High
