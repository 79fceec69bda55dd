apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: threadline
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: threadline}
