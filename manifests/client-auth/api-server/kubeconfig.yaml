# The API server picks the user by a webhook's host and port, so no other webhook sees this certificate.
# If paasgate runs in another namespace, put that in both names.
apiVersion: v1
kind: Config
users:
  - name: paasgate.paasgate-system.svc:443
    user:
      client-certificate: /etc/kubernetes/paasgate/client.crt
      client-key: /etc/kubernetes/paasgate/client.key
  - name: paasgate-controller.paasgate-system.svc:443
    user:
      client-certificate: /etc/kubernetes/paasgate/client.crt
      client-key: /etc/kubernetes/paasgate/client.key
