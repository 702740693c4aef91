{{- if .Values.controller.enabled }}
{{- $controller := .Values.controller }}
{{- $baseline := and $controller.findings.enabled $controller.findings.baseline }}
# The controller fills it with its certificate.
apiVersion: v1
kind: Secret
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-controller") | nindent 2 }}
  namespace: {{ .Release.Namespace }}
{{- if $baseline }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-baseline") | nindent 2 }}
  namespace: {{ .Release.Namespace }}
data:
  baseline.yaml: {{ $baseline | quote }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-controller") | nindent 2 }}
  namespace: {{ .Release.Namespace }}
spec:
  selector:
    {{- include "podfence.selectorLabels" "controller" | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-controller") | nindent 2 }}
  namespace: {{ .Release.Namespace }}
spec:
  maxUnavailable: 1
  {{- if semverCompare ">=1.27.0-0" .Capabilities.KubeVersion.Version }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  {{- end }}
  selector:
    matchLabels:
      {{- include "podfence.selectorLabels" "controller" | nindent 6 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "podfence.controllerMetadata" (list . "podfence-controller") | nindent 2 }}
  namespace: {{ .Release.Namespace }}
spec:
  replicas: {{ $controller.replicas }}
  selector:
    matchLabels:
      {{- include "podfence.selectorLabels" "controller" | nindent 6 }}
  strategy:
    type: RollingUpdate
    {{- if $controller.hostNetwork }}
    # One more replica would wait for a node on which its ports are free.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    {{- else }}
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  template:
    metadata:
      labels:
        {{- include "podfence.selectorLabels" "controller" | nindent 8 }}
    spec:
      serviceAccountName: podfence-controller
      hostNetwork: {{ $controller.hostNetwork }}
      enableServiceLinks: false
      # It drains for 10 s, and a review may then take 30 s more.
      terminationGracePeriodSeconds: 45
      {{- include "podfence.pullSecrets" . | nindent 6 }}
      {{- pick $controller "priorityClassName" "nodeSelector" "tolerations" | toYaml | nindent 6 }}
      affinity:
        {{- with $controller.affinity }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "podfence.selectorLabels" "controller" | nindent 20 }}
        {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          {{- include "podfence.containerImage" . | nindent 10 }}
          args:
            - controller
            - --webhook-addr=:{{ $controller.webhookPort }}
            - --metrics-addr=:{{ $controller.metricsPort }}
            {{- if not .Values.metrics.open }}
            - --metrics-token-file=/etc/podfence/metrics/token
            {{- end }}
            {{- if $controller.findings.enabled }}
            - --findings-every={{ $controller.findings.interval }}
            {{- end }}
            {{- if $baseline }}
            - --baseline=/etc/podfence/baseline/baseline.yaml
            {{- end }}
            {{- if .Values.newNodes.hold }}
            - --hold-new-nodes={{ .Values.newNodes.holdFor }}
            {{- end }}
            {{- if .Values.newNodes.removeStartupTaint }}
            - --remove-startup-taint
            {{- end }}
            {{- with include "podfence.quotas.args" . }}
            {{- . | nindent 12 }}
            {{- end }}
            {{- with include "podfence.awsAuthArgs" . }}
            {{- . | nindent 12 }}
            {{- end }}
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: PODFENCE_HEALTH_SOCKET, value: /run/podfence/health.sock}
            {{- with include "podfence.apiServerEnv" . }}
            {{- . | nindent 12 }}
            {{- end }}
            {{- with $controller.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: webhook, containerPort: {{ $controller.webhookPort }}}
            - {name: metrics, containerPort: {{ $controller.metricsPort }}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # These ask over a private socket, which no tenant can flood.
          readinessProbe:
            exec: {command: [/usr/bin/podfence, health, ready]}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            exec: {command: [/usr/bin/podfence, health, live]}
            periodSeconds: 30
            timeoutSeconds: 10
          resources:
            {{- toYaml $controller.resources | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: run, mountPath: /run/podfence}
            {{- if not .Values.metrics.open }}
            - {name: metrics-token, mountPath: /etc/podfence/metrics, readOnly: true}
            {{- end }}
            {{- if $baseline }}
            - {name: baseline, mountPath: /etc/podfence/baseline, readOnly: true}
            {{- end }}
      volumes:
        - {name: run, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
        {{- if not .Values.metrics.open }}
        - name: metrics-token
          secret:
            secretName: {{ include "podfence.metricsSecret" . | quote }}
            items: [{key: token, path: token}]
            optional: true
        {{- end }}
        {{- if $baseline }}
        - {name: baseline, configMap: {name: podfence-baseline}}
        {{- end }}
{{- end }}
