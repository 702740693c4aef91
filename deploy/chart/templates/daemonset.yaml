{{- $changesUnit := or .Values.bootUnit.enabled .Values.bootUnit.removeWhenDisabled -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: podfence
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "podfence.labels" (list . "agent") | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "podfence.selectorLabels" "agent" | nindent 6 }}
  # The new agent is ready before the old one goes, so exempt pods are admitted throughout.
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: {{ .Values.maxSurge }}
      maxUnavailable: 0
  template:
    metadata:
      labels:
        {{- include "podfence.selectorLabels" "agent" | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        kubectl.kubernetes.io/default-container: agent
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: podfence
      hostNetwork: true
      enableServiceLinks: false
      {{- include "podfence.pullSecrets" . | nindent 6 }}
      {{- pick .Values "priorityClassName" "nodeSelector" "affinity" "tolerations" | toYaml | nindent 6 }}
      securityContext:
        # Root owns the bpffs and the pods' log directory, and only root keeps added capabilities.
        runAsUser: 0
        runAsGroup: 0
        seccompProfile: {type: RuntimeDefault}
        {{- with .Values.seLinuxOptions }}
        seLinuxOptions: {{ toJson . }}
        {{- end }}
      {{- if $changesUnit }}
      initContainers:
        - name: boot-unit
          {{- include "podfence.containerImage" . | nindent 10 }}
          args:
            - install-unit
            - --host-root=/host
            - --never-fail
            {{- if .Values.bootUnit.enabled }}
            - --policy=/etc/podfence/policy/policy.yaml
            # The kubelet keeps this volume current, and it is still on the disk at boot.
            - --host-policy={{ .Values.hostPaths.kubelet }}/pods/$(POD_UID)/volumes/kubernetes.io~configmap/policy/policy.yaml
            - --
            {{- include "podfence.guardArgs" . | nindent 12 }}
            {{- else }}
            - --remove
            {{- end }}
          env:
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
          securityContext:
            privileged: false
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: host-etc, mountPath: /host/etc}
            - {name: boot-unit, mountPath: /host/var/lib/podfence}
            - {name: cgroup, mountPath: /host/sys/fs/cgroup, {{ include "podfence.readOnlyTree" . }}}
            - {name: policy, mountPath: /etc/podfence/policy, readOnly: true}
      {{- end }}
      containers:
        # It declares no port: on the host's network, that would keep its successor off the node.
        - name: agent
          {{- include "podfence.containerImage" . | nindent 10 }}
          args:
            - agent
            - --policy=/etc/podfence/policy/policy.yaml
            - --cgroup-root=/host/cgroup
            - --pod-logs=/host/pod-logs
            - --metrics-addr=:{{ .Values.metrics.port }}
            {{- if not .Values.metrics.open }}
            - --metrics-token-file=/etc/podfence/metrics/token
            {{- end }}
            {{- include "podfence.guardArgs" . | nindent 12 }}
            {{- if .Values.replaceNewerState }}
            - --replace-newer-state
            {{- end }}
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: PODFENCE_BPFFS, value: /host/bpffs}
            - {name: PODFENCE_HEALTH_SOCKET, value: /run/podfence/health.sock}
            {{- with include "podfence.apiServerEnv" . }}
            {{- . | nindent 12 }}
            {{- end }}
          securityContext:
            privileged: false
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [BPF, NET_ADMIN, PERFMON]
          # These ask over a private socket, which no tenant can flood.
          readinessProbe:
            exec: {command: [/usr/bin/podfence, health, ready]}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          livenessProbe:
            exec: {command: [/usr/bin/podfence, health, live]}
            periodSeconds: 30
            timeoutSeconds: 10
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            # Outside /sys, where the default AppArmor profile forbids writes.
            - {name: bpffs, mountPath: /host/bpffs}
            - {name: cgroup, mountPath: /host/cgroup, {{ include "podfence.readOnlyTree" . }}}
            - {name: pod-logs, mountPath: /host/pod-logs, readOnly: true}
            - {name: policy, mountPath: /etc/podfence/policy, readOnly: true}
            - {name: run, mountPath: /run/podfence}
            {{- if not .Values.metrics.open }}
            - {name: metrics-token, mountPath: /etc/podfence/metrics, readOnly: true}
            {{- end }}
      volumes:
        - {name: bpffs, hostPath: {path: {{ .Values.hostPaths.bpffs }}, type: Directory}}
        - {name: cgroup, hostPath: {path: {{ .Values.hostPaths.cgroup }}, type: Directory}}
        - {name: pod-logs, hostPath: {path: {{ .Values.hostPaths.podLogs }}, type: Directory}}
        - {name: policy, configMap: {name: podfence}}
        - {name: run, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
        {{- if $changesUnit }}
        # Not /etc/systemd/system: where that is missing and /etc is read-only, the pod would never start.
        - {name: host-etc, hostPath: {path: /etc, type: Directory}}
        - {name: boot-unit, hostPath: {path: /var/lib/podfence, type: DirectoryOrCreate}}
        {{- end }}
        {{- if not .Values.metrics.open }}
        # Optional, so that the guard never waits for it. With no token, nobody reads the metrics.
        - name: metrics-token
          secret:
            secretName: {{ include "podfence.metricsSecret" . | quote }}
            items: [{key: token, path: token}]
            optional: true
        {{- end }}
