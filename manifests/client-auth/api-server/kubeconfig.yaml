# The API server picks the user by a webhook's host and port, so no other webhook sees this certificate.
apiVersion: v1
kind: Config
users:
  - name: paasgate.paasgate-system.svc:443
    user:
      client-certificate: /etc/kubernetes/paasgate/client.crt
      client-key: /etc/kubernetes/paasgate/client.key
