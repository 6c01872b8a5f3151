{{/* Short enough for a CronJob's name, and for the suffixes of the Dask objects. */}}
{{- define "lineage.name" -}}
{{- $joined := printf "%s-%s" .Release.Name .Chart.Name -}}
{{- $name := ternary .Release.Name $joined (contains .Chart.Name .Release.Name) -}}
{{- default $name .Values.fullnameOverride | trunc 48 | trimSuffix "-" -}}
{{- end -}}

{{- define "lineage.release" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes a list of the root and a component's name. */}}
{{- define "lineage.selector" -}}
{{ include "lineage.release" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "lineage.labels" -}}
{{- $root := first . -}}
{{ include "lineage.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
helm.sh/chart: {{ $root.Chart.Name }}-{{ $root.Chart.Version }}
{{- end -}}

{{/* The name and labels of the collector's own objects. */}}
{{- define "lineage.metadata" -}}
name: {{ include "lineage.name" . }}
labels:
  {{- include "lineage.labels" (list . "collector") | nindent 2 }}
{{- end -}}

{{- define "lineage.usesSqlite" -}}
{{- if not (or .Values.store.postgres.existingSecret .Values.store.postgres.url) }}true{{ end -}}
{{- end -}}

{{- define "lineage.serviceAccount" -}}
{{- $account := .Values.serviceAccount -}}
{{- $account.name | default (ternary (include "lineage.name" .) "default" $account.create) -}}
{{- end -}}

{{- define "lineage.config" -}}
{{- $grace := printf "%ds" (sub .Values.terminationGracePeriodSeconds 5) -}}
{{- $defaults := dict "daemon" (dict "grace" $grace) -}}
{{- with include "lineage.memoryLimit" . -}}
{{- $_ := set $defaults "server" (dict "memory_mb" (max 512 (div (int64 .) 3))) -}}
{{- end -}}
{{- if .Values.dask.enabled -}}
{{- $address := printf "tcp://%s-dask-scheduler:8786" (include "lineage.name" .) -}}
{{- $_ := set $defaults "parsing" (dict "dask" $address) -}}
{{- end -}}
{{- mergeOverwrite $defaults (deepCopy .Values.config) | toYaml -}}
{{- end -}}

{{/* The container's memory limit in MiB, or nothing if it has none. */}}
{{- define "lineage.memoryLimit" -}}
{{- with dig "limits" "memory" "" (.Values.resources | default dict) | toString -}}
{{- $units := dict "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 -}}
{{- $unit := regexFind "[A-Za-z]+$" . -}}
{{- divf (mulf (trimSuffix $unit .) (get $units $unit | default 1)) 1048576 | int64 -}}
{{- end -}}
{{- end -}}
