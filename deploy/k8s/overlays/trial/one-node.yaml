# The pods share a ReadWriteOnce volume, and hold no room for sandboxes, so that a laptop fits them.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      nodeSelector: { sherpa/docker: "true" }
      containers:
        - name: sherpa
          resources:
            requests: { cpu: 20m, memory: 64Mi }
