# Three replicas of `nivis serve`. Clients in the namespace use http://nivis:8080.
# Build the image from the repository's Dockerfile, and make the secret first:
#
#   kubectl create secret generic nivis --from-literal=store=postgres://app:secret@db/shop \
#     --from-literal=token=$(openssl rand -hex 16)
#
# Kubernetes sends SIGTERM while it is still taking the pod out of the Service. The drain covers that
# time, so no preStop hook is needed. If a cloud balancer sends requests straight to the pods, raise
# the drain and the grace period by the time that it needs.
apiVersion: apps/v1
kind: Deployment
metadata: { name: nivis }
spec:
  replicas: 3
  strategy: { rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } }
  selector: { matchLabels: { app: nivis } }
  template:
    metadata: { labels: { app: nivis } }
    spec:
      # The drain, 20 s for the last requests, and time to release the lease.
      terminationGracePeriodSeconds: 45
      containers:
        - name: nivis
          image: your-registry/nivis
          args: [serve, --listen, "0.0.0.0:8080", --drain, 15s]
          env:
            - name: NIVIS_STORE
              valueFrom: { secretKeyRef: { name: nivis, key: store } }
            - name: NIVIS_TOKEN
              valueFrom: { secretKeyRef: { name: nivis, key: token } }
          ports: [{ name: http, containerPort: 8080 }]
          readinessProbe: { httpGet: { path: /ready, port: http }, periodSeconds: 2, failureThreshold: 2 }
          livenessProbe: { httpGet: { path: /live, port: http }, periodSeconds: 10, timeoutSeconds: 3 }
          resources: { requests: { cpu: 100m, memory: 64Mi } }
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
---
apiVersion: v1
kind: Service
metadata: { name: nivis }
spec:
  selector: { app: nivis }
  ports: [{ name: http, port: 8080, targetPort: http }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: nivis }
spec:
  maxUnavailable: 1
  selector: { matchLabels: { app: nivis } }
