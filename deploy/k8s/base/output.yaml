# Every job's folder. All services and all daemons mount it at /output.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: output
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 200Gi }
