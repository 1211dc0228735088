# The managed overlay, with the nodes that start sandboxes scaled by KEDA. The others are so small
# that one pod of each can stay.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sherpa

resources:
  - ../managed
  - scalers.yaml
