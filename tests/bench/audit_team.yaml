# One tenant's folder in a GitOps repository. "#> NAME" starts a file, which is repeated for each application
# if it has @APP@ in its name.
#> namespace.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: @TEAM@
  annotations:
    owner: @TEAM@@example.com
  labels:
    pod-security.kubernetes.io/enforce: @LEVEL@
    pod-security.kubernetes.io/enforce-version: v1.34
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: compute
  namespace: @TEAM@
spec:
  hard:
    pods: "50"
    requests.cpu: "10"
#> rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: admins
  namespace: @TEAM@
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: admin
subjects:
  - kind: Group
    name: github:@TEAM@
  - kind: ServiceAccount
    name: ci
---
apiVersion: external-secrets.io/v1
kind: ClusterSecretStore
metadata:
  name: @TEAM@
spec:
  conditions:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: @TEAM@
#> @APP@-deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: @APP@
  namespace: @TEAM@
  labels:
    app.kubernetes.io/name: @APP@
    app.kubernetes.io/part-of: @TEAM@
spec:
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: @APP@
  template:
    metadata:
      labels:
        app.kubernetes.io/name: @APP@
      annotations:
        prometheus.io/scrape: "true"
    spec:
      serviceAccountName: @APP@
      containers:
        - name: main
          image: registry.example/@TEAM@/@APP@:1.42.7
          args: [--listen=:8080, --log-format=json]
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: @APP@
                  key: url
            - name: UPSTREAM
              value: https://gateway.@TEAM@.svc.cluster.local
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet:
              path: /ready
              port: http
          livenessProbe:
            initialDelaySeconds: 10
            httpGet:
              path: /live
              port: http
          lifecycle:
            preStop:
              exec:
                command: [/bin/sleep, "5"]
          resources:
            limits:
              ephemeral-storage: 1Gi
              memory: 512Mi
            requests:
              cpu: 100m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: config
              mountPath: /etc/@APP@
      volumes:
        - name: config
          configMap:
            name: @APP@
#> @APP@-support.yaml
apiVersion: v1
kind: Service
metadata:
  name: @APP@
  namespace: @TEAM@
spec:
  selector:
    app.kubernetes.io/name: @APP@
  ports:
    - port: 80
      targetPort: http
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: @APP@
  namespace: @TEAM@
spec:
  secretStoreRef:
    kind: ClusterSecretStore
    name: @TEAM@
  dataFrom:
    - extract:
        key: @TEAM@/@APP@
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: @APP@
  namespace: @TEAM@
rules:
  - apiGroups: [""]
    resources: [configmaps, endpoints]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: @APP@
  namespace: @TEAM@
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: @APP@
subjects:
  - kind: ServiceAccount
    name: @APP@
