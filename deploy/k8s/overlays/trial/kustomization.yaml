# Everything on one labelled node, with a Kafka and a PostgreSQL of its own. Neither is replicated.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sherpa

resources:
  - ../../base
  - kafka.yaml
  - postgres.yaml

configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - SHERPA_DATABASE_URL=host=postgres user=sherpa dbname=sherpa
      - SHERPA_KAFKA_BROKERS=kafka:9092
      - SHERPA_PARALLEL_FUZZERS=3

patches:
  - path: one-node.yaml
    target: { kind: Deployment }
  - path: server.yaml
    target: { kind: StatefulSet }
  # Any cluster's default storage class can make this one.
  - patch: |
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: output }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }

images:
  - { name: sherpa-kafka, newTag: 0.1.0 }
  - { name: sherpa-postgres, newTag: 0.1.0 }
