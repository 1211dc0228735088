# Builders and runners use the daemon of their own node.
#
# A sandbox is charged to the daemon's pod, where the scheduler does not look for it. So each of
# these pods runs one step at a time, and its requests hold the room for that step's sandbox.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      nodeSelector: { sherpa/docker: "true" }
      tolerations: [{ key: sherpa/docker, operator: Exists }]
      containers:
        - name: sherpa
          env:
            - { name: SHERPA_WORKER_SLOTS, value: "1" }
          resources:
            requests: { cpu: "1", memory: 3Gi }
            limits: { memory: 3Gi }
          volumeMounts:
            - { name: socket, mountPath: /run/sherpa, readOnly: true }
      volumes:
        - name: socket
          hostPath: { path: /run/sherpa, type: DirectoryOrCreate }
