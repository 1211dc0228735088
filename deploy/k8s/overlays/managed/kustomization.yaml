# For a Kafka and a PostgreSQL that someone else runs. Replace every example.org, and the storage
# class. Beside the base's Secrets it needs two:
#   sherpa-kafka  files in /etc/sherpa/kafka: client.properties for librdkafka, and those it names
#   sherpa-tls    the Ingress's certificate
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sherpa

resources:
  - ../../base

configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - SHERPA_KAFKA_BROKERS=kafka-1.example.org:9093,kafka-2.example.org:9093
      - SHERPA_KAFKA_CONFIG=/etc/sherpa/kafka/client.properties
      - SHERPA_PARALLEL_FUZZERS=8
  - name: docker-settings
    behavior: merge
    literals:
      - SHERPA_RUNTIME_IMAGE=registry.example.org/sherpa-runtime-cpp:0.1.0
      - SHERPA_RUNTIME_JAVA_IMAGE=registry.example.org/sherpa-runtime-java:0.1.0

patches:
  - path: kafka-client.yaml
    target: { kind: Deployment }
  - target: { kind: Deployment|DaemonSet }
    patch: |
      - { op: add, path: /spec/template/spec/imagePullSecrets, value: [{ name: sherpa-registry }] }
  - target: { kind: PersistentVolumeClaim }
    patch: |
      - { op: add, path: /spec/storageClassName, value: shared-files }
  - target: { kind: Ingress }
    patch: |
      - { op: add, path: /spec/rules/0/host, value: sherpa.example.org }
      - op: add
        path: /spec/tls
        value: [{ hosts: [sherpa.example.org], secretName: sherpa-tls }]

images:
  - { name: sherpa-api, newName: registry.example.org/sherpa-api }
  - { name: sherpa-builder, newName: registry.example.org/sherpa-builder }
  - { name: sherpa-docker, newName: registry.example.org/sherpa-docker }
  - { name: sherpa-fixer, newName: registry.example.org/sherpa-fixer }
  - { name: sherpa-planner, newName: registry.example.org/sherpa-planner }
  - { name: sherpa-runner, newName: registry.example.org/sherpa-runner }
