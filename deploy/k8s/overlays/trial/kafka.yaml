apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kafka
  labels: &labels { sherpa/server: kafka }
spec:
  serviceName: kafka
  selector: { matchLabels: *labels }
  template:
    metadata: { labels: *labels }
    spec:
      containers:
        - name: server
          image: sherpa-kafka
          readinessProbe:
            tcpSocket: { port: 9092 }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 768Mi }
            limits: { memory: 1536Mi }
          volumeMounts:
            - { name: data, mountPath: /var/lib/kafka }
---
apiVersion: v1
kind: Service
metadata:
  name: kafka
spec:
  selector: { sherpa/server: kafka }
  ports: [{ port: 9092 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kafka
spec:
  podSelector:
    matchLabels: { sherpa/server: kafka }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions: [{ key: sherpa/service, operator: Exists }]
      ports: [{ port: 9092 }]
