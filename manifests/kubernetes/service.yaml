# Point your Ingress or Gateway here.
apiVersion: v1
kind: Service
metadata:
  name: threadline
spec:
  selector: {app.kubernetes.io/name: threadline, app.kubernetes.io/component: ingress}
  ports:
    - {name: http, port: 80, targetPort: http}
