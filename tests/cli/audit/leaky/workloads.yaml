apiVersion: apps/v1
kind: Deployment
metadata: {name: sniffer, namespace: team-b}
spec:
  replicas: 3
  selector:
    matchLabels: {app: sniffer}
  template:
    metadata:
      labels: {app: sniffer}
    spec:
      hostNetwork: true
      containers:
        - {name: main, image: registry.example/sniffer:1}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: builder, namespace: team-b}
spec:
  schedule: 0 3 * * *
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: main
              image: registry.example/builder:1
              securityContext: {privileged: true}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: team-c}
spec:
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
        - {name: main, image: registry.example/db:1}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ingress, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: ingress}
  template:
    metadata:
      labels: {app: ingress}
    spec:
      containers:
        - {name: controller, image: registry.example:5000/ingress-nginx/controller:v1.13.0}
