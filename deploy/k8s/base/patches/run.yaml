# Fuzzers work on the node's own disk, and add to the corpus on the shared volume at intervals.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: run
spec:
  template:
    spec:
      containers:
        - name: sherpa
          env:
            - { name: SHERPA_SCRATCH_DIR, value: /scratch }
          volumeMounts:
            - { name: scratch, mountPath: /scratch }
      volumes:
        - name: scratch
          hostPath: { path: /var/lib/sherpa/scratch, type: DirectoryOrCreate }
