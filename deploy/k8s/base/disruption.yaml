# An evicted worker hands its step back, so only capacity is at stake, and only the runners have much.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { sherpa/service: api }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: run
spec:
  maxUnavailable: 25%
  selector:
    matchLabels: { sherpa/node: run }
