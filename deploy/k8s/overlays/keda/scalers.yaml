# One pod for each unfinished step. Kafka's lag would miss the steps that are running, and counting
# only ready ones would never wake a node at zero, since its own pods are what mark them ready.
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: database
spec:
  secretTargetRef:
    - { parameter: connection, name: sherpa-database, key: SHERPA_DATABASE_URL }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: init
spec:
  scaleTargetRef: { name: init }
  pollingInterval: 10
  maxReplicaCount: 5
  triggers:
    - type: postgresql
      authenticationRef: { name: database }
      metadata:
        targetQueryValue: "1"
        query: >-
          SELECT count(*) FROM steps
          WHERE node = 'init' AND status IN ('pending', 'ready', 'running')
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: prepare
spec:
  scaleTargetRef: { name: prepare }
  pollingInterval: 10
  maxReplicaCount: 20
  triggers:
    - type: postgresql
      authenticationRef: { name: database }
      metadata:
        targetQueryValue: "1"
        query: >-
          SELECT count(*) FROM steps
          WHERE node = 'prepare' AND status IN ('pending', 'ready', 'running')
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: observe
spec:
  scaleTargetRef: { name: observe }
  pollingInterval: 10
  maxReplicaCount: 20
  triggers:
    - type: postgresql
      authenticationRef: { name: database }
      metadata:
        targetQueryValue: "1"
        query: >-
          SELECT count(*) FROM steps
          WHERE node = 'observe' AND status IN ('pending', 'ready', 'running')
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: build
spec:
  scaleTargetRef: { name: build }
  pollingInterval: 10
  maxReplicaCount: 20
  triggers:
    - type: postgresql
      authenticationRef: { name: database }
      metadata:
        targetQueryValue: "1"
        query: >-
          SELECT count(*) FROM steps
          WHERE node = 'build' AND status IN ('pending', 'ready', 'running')
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: trial
spec:
  scaleTargetRef: { name: trial }
  pollingInterval: 10
  maxReplicaCount: 20
  triggers:
    - type: postgresql
      authenticationRef: { name: database }
      metadata:
        targetQueryValue: "1"
        query: >-
          SELECT count(*) FROM steps
          WHERE node = 'trial' AND status IN ('pending', 'ready', 'running')
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: run
spec:
  scaleTargetRef: { name: run }
  pollingInterval: 10
  maxReplicaCount: 100
  triggers:
    - type: postgresql
      authenticationRef: { name: database }
      metadata:
        targetQueryValue: "1"
        query: >-
          SELECT count(*) FROM steps
          WHERE node = 'run' AND status IN ('pending', 'ready', 'running')
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: triage
spec:
  scaleTargetRef: { name: triage }
  pollingInterval: 10
  maxReplicaCount: 20
  triggers:
    - type: postgresql
      authenticationRef: { name: database }
      metadata:
        targetQueryValue: "1"
        query: >-
          SELECT count(*) FROM steps
          WHERE node = 'triage' AND status IN ('pending', 'ready', 'running')
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: measure
spec:
  scaleTargetRef: { name: measure }
  pollingInterval: 10
  maxReplicaCount: 20
  triggers:
    - type: postgresql
      authenticationRef: { name: database }
      metadata:
        targetQueryValue: "1"
        query: >-
          SELECT count(*) FROM steps
          WHERE node = 'measure' AND status IN ('pending', 'ready', 'running')
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: check
spec:
  scaleTargetRef: { name: check }
  pollingInterval: 10
  maxReplicaCount: 20
  triggers:
    - type: postgresql
      authenticationRef: { name: database }
      metadata:
        targetQueryValue: "1"
        query: >-
          SELECT count(*) FROM steps
          WHERE node = 'check' AND status IN ('pending', 'ready', 'running')
