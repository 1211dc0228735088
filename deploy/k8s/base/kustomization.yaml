# Sherpa without its database and broker: apply one of ../overlays. See docs/operations.md.
#
# Secrets are yours to create, and each key becomes an environment variable:
#   sherpa-database  every service                 SHERPA_DATABASE_URL, or PGPASSWORD for a trial
#   sherpa-api       api                           SHERPA_API_TOKEN, and SHERPA_WEBHOOK_URL if any
#   sherpa-git       init, optional                SHERPA_GIT_CREDENTIALS
#   sherpa-maven     prepare and check, optional   SHERPA_MAVEN_SETTINGS
#   sherpa-model     planner and fixer, optional   SHERPA_MODEL_URL, SHERPA_MODEL_KEY and so on
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sherpa

resources:
  - namespace.yaml
  - output.yaml
  - api.yaml
  - workers.yaml
  - docker.yaml
  - disruption.yaml
  - network.yaml

# Two maps, so that changing a service's setting does not restart the daemons.
configMapGenerator:
  - name: settings
    literals:
      - SHERPA_DOCKER_WAIT=1
  - name: docker-settings
    literals:
      - SHERPA_RUNTIME_IMAGE=sherpa-runtime-cpp:0.1.0
      - SHERPA_RUNTIME_JAVA_IMAGE=sherpa-runtime-java:0.1.0

patches:
  - path: patches/service.yaml
    target: { kind: Deployment }
  - path: patches/sandbox.yaml
    target: { kind: Deployment, labelSelector: "sherpa/service in (builder, runner)" }
  - path: patches/run.yaml
  - path: patches/secret-api.yaml
    target: { kind: Deployment, name: api }
  - path: patches/secret-git.yaml
    target: { kind: Deployment, name: init }
  - path: patches/secret-maven.yaml
    target: { kind: Deployment, name: prepare|check }
  - path: patches/secret-model.yaml
    target: { kind: Deployment, labelSelector: "sherpa/service in (planner, fixer)" }

images:
  - { name: sherpa-api, newTag: 0.1.0 }
  - { name: sherpa-builder, newTag: 0.1.0 }
  - { name: sherpa-docker, newTag: 0.1.0 }
  - { name: sherpa-fixer, newTag: 0.1.0 }
  - { name: sherpa-planner, newTag: 0.1.0 }
  - { name: sherpa-runner, newTag: 0.1.0 }
