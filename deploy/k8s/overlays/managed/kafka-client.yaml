apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      containers:
        - name: sherpa
          volumeMounts:
            - { name: kafka, mountPath: /etc/sherpa/kafka, readOnly: true }
      volumes:
        - name: kafka
          secret: { secretName: sherpa-kafka }
