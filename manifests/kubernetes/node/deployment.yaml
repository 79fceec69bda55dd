apiVersion: apps/v1
kind: Deployment
metadata:
  name: threadline
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: threadline}
  template:
    metadata:
      labels: {app.kubernetes.io/name: threadline}
    spec:
      # The pause below, THREADLINE_GRACE_SECONDS (25), and time to hand over what is left.
      terminationGracePeriodSeconds: 45
      # Kubernetes would set THREADLINE_PORT and the like for the Service.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: threadline
          image: threadline
          args: [serve, --host, 0.0.0.0]
          envFrom:
            - secretRef: {name: threadline}
          ports:
            - {name: http, containerPort: 8000}
          # A node listens only once its migrations are done.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          # Not /readyz: a node gets over a lost database or broker without a restart.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 4
            failureThreshold: 2
          lifecycle:
            # Traffic is still routed to a pod for a moment after it is told to end.
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
