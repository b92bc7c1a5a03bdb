{{- $onPostgresql := include "bridge.databaseSecret" . }}
{{- range $component := ternary (list "receiver" "delivery") (list "receiver") .Values.delivery.separate }}
{{- with $ }}
{{- $receives := eq $component "receiver" }}
{{- $hasSpool := and $receives (not (empty (include "bridge.hasSpool" .))) }}
{{- $hasKeys := and $receives .Values.auth.enabled }}
{{- $drainSeconds := ternary (int .Values.drainSeconds) 0 (and $receives (not (empty $onPostgresql))) }}
{{- $otherSecrets := include "bridge.otherSecrets" . | fromJson }}
{{- $selector := include "bridge.componentSelector" (list . $component) }}
---
apiVersion: apps/v1
kind: {{ ternary "StatefulSet" "Deployment" $hasSpool }}
metadata:
  {{- include "bridge.metadata" (list . (ternary "" "-delivery" $receives)) | nindent 2 }}
spec:
  {{- if .Values.database.copyFromSqlite }}
  replicas: 0
  {{- else if not $receives }}
  replicas: {{ .Values.delivery.replicas }}
  {{- else if not .Values.autoscaling.enabled }}
  replicas: {{ ternary (ternary 1 2 (empty $onPostgresql)) .Values.replicas (kindIs "invalid" .Values.replicas) }}
  {{- end }}
  {{- if $hasSpool }}
  serviceName: {{ include "bridge.name" . }}
  podManagementPolicy: Parallel
  # A claim outlives its pod and the release, because it may hold acknowledged events.
  volumeClaimTemplates:
    - metadata: {name: spool}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.spool.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.spool.size | default "10Gi" | quote }}
  {{- else }}
  strategy:
    {{- if $onPostgresql }}
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- else }}
    # The volume is on one node at a time.
    type: Recreate
    {{- end }}
  {{- end }}
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (fromYaml $selector) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- /* Not of the keys, which the bridge reads again by itself. */}}
        checksum/config: {{ print (include "bridge.config" .) .Values.database.url | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- include "bridge.pod" . | nindent 6 }}
      # The bridge takes at most 20 s to drain, and 20 s more for a spool.
      terminationGracePeriodSeconds: {{ add $drainSeconds (ternary 50 30 $hasSpool) }}
      {{- if .Values.topologySpreadConstraints }}
      topologySpreadConstraints: {{ toJson .Values.topologySpreadConstraints }}
      {{- else if $onPostgresql }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- $selector | nindent 14 }}
        {{- end }}
      {{- end }}
      containers:
        - {{ include "bridge.container" . | indent 10 | trim }}
          args: [serve, --role, {{ ternary $component "all" .Values.delivery.separate }}]
          ports:
            - {name: http, containerPort: 5080}
          env:
            - {name: BRIDGE_PROJECT, value: {{ quote .Values.project }}}
            - {name: BRIDGE_LOCATION, value: {{ quote .Values.location }}}
            - {name: {{ ternary "BRIDGE_BIND" "BRIDGE_PROBE_BIND" $receives }}, value: "0.0.0.0:5080"}
            - {name: BRIDGE_CONFIG, value: /etc/bridge/config/bridge.yaml}
            - name: BRIDGE_DATABASE_URL
              {{- if $onPostgresql }}
              {{- include "bridge.postgresqlUrl" . | nindent 14 }}
              {{- else }}
              value: sqlite:////data/bridge.db
              {{- end }}
            {{- if $hasSpool }}
            - {name: BRIDGE_SPOOL_DIR, value: /spool}
            {{- end }}
            {{- if $hasKeys }}
            - {name: BRIDGE_API_KEYS_FILE, value: /etc/bridge/auth/api-keys}
            - {name: BRIDGE_ADMIN_TOKEN_FILE, value: /etc/bridge/auth/admin-token}
            {{- if .Values.auth.viewerToken }}
            - {name: BRIDGE_VIEWER_TOKEN_FILE, value: /etc/bridge/auth/viewer-token}
            {{- end }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          # Ten minutes, for a migration. The port is open, and silent, until that is done.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 5
            # An outage of the database takes every pod out at once. Through a short one, 503 serves producers better.
            failureThreshold: 10
          {{- if $drainSeconds }}
          lifecycle:
            preStop:
              exec:
                command: [sleep, {{ quote $drainSeconds }}]
          {{- end }}
          resources: {{ toJson (ternary .Values.resources .Values.delivery.resources $receives) }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/bridge/config, readOnly: true}
            {{- if $hasKeys }}
            - {name: auth, mountPath: /etc/bridge/auth, readOnly: true}
            {{- end }}
            {{- if not $onPostgresql }}
            - {name: data, mountPath: /data}
            {{- end }}
            {{- if $hasSpool }}
            - {name: spool, mountPath: /spool}
            {{- end }}
            {{- range $name, $_ := $otherSecrets }}
            - {name: {{ $name }}, mountPath: /etc/bridge/{{ $name }}, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: config
          configMap: {name: {{ include "bridge.name" . }}}
        {{- if $hasKeys }}
        - name: auth
          secret: {secretName: {{ include "bridge.authSecret" . | quote }}}
        {{- end }}
        {{- if not $onPostgresql }}
        - {{ include "bridge.dataVolume" . | indent 10 | trim }}
        {{- end }}
        {{- range $name, $secret := $otherSecrets }}
        - name: {{ $name }}
          secret: {secretName: {{ quote $secret }}}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
{{- end }}
