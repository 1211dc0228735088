# Nothing passes but name look-ups and what the later policies allow. They only add up, so allow
# more, such as a Git server, registry or proxy on a private address, with a policy of your own.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-dns
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: services
spec:
  podSelector:
    matchExpressions: [{ key: sherpa/service, operator: Exists }]
  policyTypes: [Ingress, Egress]
  # For /metrics.
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: { sherpa/monitoring: "true" }
      ports: [{ port: http }]
  # PostgreSQL and Kafka.
  egress:
    - ports: [{ port: 5432 }, { port: 9092, endPort: 9098 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: api
spec:
  podSelector:
    matchLabels: { sherpa/service: api }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: http }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: model
spec:
  podSelector:
    matchExpressions: [{ key: sherpa/service, operator: In, values: [planner, fixer] }]
  policyTypes: [Egress]
  egress:
    - ports: [{ port: 443 }]
---
# Git runs on the daemon's network, as do pulls and the runtime image's build.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fetching
spec:
  podSelector:
    matchLabels: { sherpa/server: docker }
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: { cidr: "2000::/3" }
      ports: [{ port: 22 }, { port: 80 }, { port: 443 }, { port: 9418 }]
