- op: add
  path: /spec/template/spec/containers/0/envFrom/-
  value:
    secretRef: { name: sherpa-maven, optional: true }
