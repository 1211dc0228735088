# One Docker daemon on each node that is labelled sherpa/docker=true. Its images outlive the pod.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: docker
  labels: &labels { sherpa/server: docker }
spec:
  selector: { matchLabels: *labels }
  template:
    metadata: { labels: *labels }
    spec:
      nodeSelector: { sherpa/docker: "true" }
      tolerations: [{ key: sherpa/docker, operator: Exists }]
      # The sandboxes put it far above its request, which would make it the first pod to be evicted.
      priorityClassName: system-node-critical
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: docker
          image: sherpa-docker
          envFrom:
            - configMapRef: { name: docker-settings }
          env:
            - { name: DOCKER_CONFIG, value: /etc/sherpa/registry }
          securityContext: { privileged: true }
          # No limit: each sandbox has its own, and the pods that start them hold the room.
          resources:
            requests: { cpu: 250m, memory: 256Mi }
          readinessProbe:
            exec: { command: [sh, /opt/sherpa/ready.sh] }
            periodSeconds: 5
            timeoutSeconds: 10
          livenessProbe:
            exec: { command: [docker, version] }
            periodSeconds: 30
            timeoutSeconds: 20
            failureThreshold: 4
          volumeMounts:
            - { name: output, mountPath: /output }
            - { name: scratch, mountPath: /scratch }
            - { name: socket, mountPath: /run/sherpa }
            - { name: images, mountPath: /var/lib/docker }
            - { name: registry, mountPath: /etc/sherpa/registry, readOnly: true }
      volumes:
        - name: output
          persistentVolumeClaim: { claimName: output }
        - name: scratch
          hostPath: { path: /var/lib/sherpa/scratch, type: DirectoryOrCreate }
        - name: socket
          hostPath: { path: /run/sherpa, type: DirectoryOrCreate }
        - name: images
          hostPath: { path: /var/lib/sherpa/docker, type: DirectoryOrCreate }
        # For pulling the runtime image: `kubectl create secret docker-registry sherpa-registry`.
        - name: registry
          secret:
            secretName: sherpa-registry
            optional: true
            items: [{ key: .dockerconfigjson, path: config.json }]
---
# Some clusters, GKE among them, admit that class outside kube-system only under a quota.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: daemons
spec:
  hard: { pods: "10000" }
  scopeSelector:
    matchExpressions: [{ scopeName: PriorityClass, operator: In, values: [system-node-critical] }]
