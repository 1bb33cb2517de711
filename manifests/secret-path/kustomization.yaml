# Answers only at paths that no Pod can guess. Your overlay adds the Secret paasgate-paths: see docs/kustomize.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - unchecked
patches:
  - target: { kind: Deployment, name: 'paasgate(-controller)?' }
    patch: |
      - op: replace
        path: /spec/template/metadata/annotations/paasgate.io~1paths
        value: secret
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --path-secrets-dir=/etc/paasgate/paths
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: { name: paths, mountPath: /etc/paasgate/paths, readOnly: true }
      - op: add
        path: /spec/template/spec/volumes/-
        value: { name: paths, secret: { secretName: paasgate-paths } }
