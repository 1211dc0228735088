apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: postgres
  labels: &labels { sherpa/server: postgres }
spec:
  serviceName: postgres
  selector: { matchLabels: *labels }
  template:
    metadata: { labels: *labels }
    spec:
      containers:
        - name: server
          image: sherpa-postgres
          envFrom:
            - secretRef: { name: sherpa-database }
          readinessProbe:
            exec: { command: [pg_isready, --quiet] }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 2Gi }
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgres }
---
apiVersion: v1
kind: Service
metadata:
  name: postgres
spec:
  selector: { sherpa/server: postgres }
  ports: [{ port: 5432 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: postgres
spec:
  podSelector:
    matchLabels: { sherpa/server: postgres }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions: [{ key: sherpa/service, operator: Exists }]
      ports: [{ port: 5432 }]
