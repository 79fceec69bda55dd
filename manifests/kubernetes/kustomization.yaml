# Ingress nodes and workers for a PostgreSQL, and a broker, that you already run.
# See docs/scaling.md.
#
#   kubectl create secret generic threadline --from-env-file=.env
#   kubectl apply -k manifests/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [ingress, worker, service.yaml]
images:
  # Your own build: docker build --build-arg EXTRAS=postgres,nats .
  - {name: threadline, newName: registry.example/threadline, newTag: 0.1.0}
