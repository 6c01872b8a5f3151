# deployment: the daemon, with the API and the viewer. cronjob: `lineage sync` alone.
mode: deployment
# More than one needs PostgreSQL.
replicaCount: 1

# Build the Dockerfile and push it to your own registry.
image:
  repository: lineage-collector
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
fullnameOverride: ""

# The contents of lineage.yaml, without `store`, `server.host` and `server.port`. It goes into
# a ConfigMap, so give credentials as {env: NAME} or {file: PATH}.
config:
  parsing:
    workers: 2
  sources: {}

# Names of Secrets that already exist.
credentials:
  # Each key becomes an environment variable.
  envSecrets: []
  # Each key becomes the file /secrets/<secret>/<key>.
  fileSecrets: []

# SQLite on a volume, unless a PostgreSQL URL is given.
store:
  postgres:
    # A Secret that holds the URL, and its key.
    existingSecret: ""
    key: url
    # Or a URL without a password. PGPASSWORD may come from credentials.envSecrets.
    url: ""
  sqlite:
    size: 10Gi
    storageClass: ""
    existingClaim: ""

cronjob:
  schedule: "0 * * * *"
  timeZone: Etc/UTC
  # A sync that is ended keeps what it had committed.
  activeDeadlineSeconds: 21600

service:
  type: ClusterIP
  port: 8080
  annotations: {}

ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

serviceMonitor:
  enabled: false
  interval: 60s
  labels: {}

# A Dask scheduler and workers of the same image, which then do the parsing.
dask:
  enabled: false
  workers: 2
  threadsPerWorker: 1
  # Dask runs any code that reaches it. This admits only the release's own pods.
  networkPolicy: true
  resources:
    requests: {cpu: "1", memory: 512Mi}
    limits: {memory: 1536Mi}
  schedulerResources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}

# Unless config sets it, server.memory_mb is a third of the limit, and at least 512. The rest is
# for syncs and their workers.
resources:
  requests: {cpu: 250m, memory: 1Gi}
  limits: {memory: 3Gi}

# Unless config sets it, daemon.grace is five seconds less.
terminationGracePeriodSeconds: 30

serviceAccount:
  create: true
  name: ""
  # Such as for workload identity.
  annotations: {}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

env: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
