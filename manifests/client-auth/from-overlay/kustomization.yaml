# client-auth, with the CA from a ConfigMap `paasgate-client-ca` that your overlay generates: see docs/kustomize.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      kind: Deployment
      name: paasgate(-controller)?
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --client-ca-file=/etc/paasgate/client-ca/ca.crt
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: { name: client-ca, mountPath: /etc/paasgate/client-ca, readOnly: true }
      - op: add
        path: /spec/template/spec/volumes/-
        value: { name: client-ca, configMap: { name: paasgate-client-ca } }
