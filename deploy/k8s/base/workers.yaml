# One Deployment for each node of the workflow. patches/ adds what they have in common.
# None sets `replicas`, so applying this again undoes neither `kubectl scale` nor an autoscaler.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: init
  labels: &labels { sherpa/service: builder, sherpa/node: init }
spec:
  selector: { matchLabels: *labels }
  template:
    metadata: { labels: *labels }
    spec:
      containers: [{ name: sherpa, image: sherpa-builder, args: [--nodes=init] }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: prepare
  labels: &labels { sherpa/service: builder, sherpa/node: prepare }
spec:
  selector: { matchLabels: *labels }
  template:
    metadata: { labels: *labels }
    spec:
      containers: [{ name: sherpa, image: sherpa-builder, args: [--nodes=prepare] }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: observe
  labels: &labels { sherpa/service: builder, sherpa/node: observe }
spec:
  selector: { matchLabels: *labels }
  template:
    metadata: { labels: *labels }
    spec:
      containers: [{ name: sherpa, image: sherpa-builder, args: [--nodes=observe] }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: plan
  labels: &labels { sherpa/service: planner, sherpa/node: plan }
spec:
  selector: { matchLabels: *labels }
  template:
    metadata: { labels: *labels }
    spec:
      containers: [{ name: sherpa, image: sherpa-planner, args: [--nodes=plan] }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: synthesize
  labels: &labels { sherpa/service: planner, sherpa/node: synthesize }
spec:
  selector: { matchLabels: *labels }
  template:
    metadata: { labels: *labels }
    spec:
      containers: [{ name: sherpa, image: sherpa-planner, args: [--nodes=synthesize] }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: build
  labels: &labels { sherpa/service: builder, sherpa/node: build }
spec:
  selector: { matchLabels: *labels }
  template:
    metadata: { labels: *labels }
    spec:
      containers: [{ name: sherpa, image: sherpa-builder, args: [--nodes=build] }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fix-build
  labels: &labels { sherpa/service: fixer, sherpa/node: fix_build }
spec:
  selector: { matchLabels: *labels }
  template:
    metadata: { labels: *labels }
    spec:
      containers: [{ name: sherpa, image: sherpa-fixer, args: [--nodes=fix_build] }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: trial
  labels: &labels { sherpa/service: runner, sherpa/node: trial }
spec:
  selector: { matchLabels: *labels }
  template:
    metadata: { labels: *labels }
    spec:
      containers: [{ name: sherpa, image: sherpa-runner, args: [--nodes=trial] }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: run
  labels: &labels { sherpa/service: runner, sherpa/node: run }
spec:
  selector: { matchLabels: *labels }
  template:
    metadata: { labels: *labels }
    spec:
      containers: [{ name: sherpa, image: sherpa-runner, args: [--nodes=run] }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: triage
  labels: &labels { sherpa/service: runner, sherpa/node: triage }
spec:
  selector: { matchLabels: *labels }
  template:
    metadata: { labels: *labels }
    spec:
      containers: [{ name: sherpa, image: sherpa-runner, args: [--nodes=triage] }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: measure
  labels: &labels { sherpa/service: runner, sherpa/node: measure }
spec:
  selector: { matchLabels: *labels }
  template:
    metadata: { labels: *labels }
    spec:
      containers: [{ name: sherpa, image: sherpa-runner, args: [--nodes=measure] }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fix-crash
  labels: &labels { sherpa/service: fixer, sherpa/node: fix_crash }
spec:
  selector: { matchLabels: *labels }
  template:
    metadata: { labels: *labels }
    spec:
      containers: [{ name: sherpa, image: sherpa-fixer, args: [--nodes=fix_crash] }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: check
  labels: &labels { sherpa/service: builder, sherpa/node: check }
spec:
  selector: { matchLabels: *labels }
  template:
    metadata: { labels: *labels }
    spec:
      containers: [{ name: sherpa, image: sherpa-builder, args: [--nodes=check] }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: summary
  labels: &labels { sherpa/service: planner, sherpa/node: summary }
spec:
  selector: { matchLabels: *labels }
  template:
    metadata: { labels: *labels }
    spec:
      containers: [{ name: sherpa, image: sherpa-planner, args: [--nodes=summary] }]
