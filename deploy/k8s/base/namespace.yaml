apiVersion: v1
kind: Namespace
metadata:
  name: sherpa
  labels:
    # The daemon is privileged, and builders and runners mount its socket from the node.
    pod-security.kubernetes.io/enforce: privileged
