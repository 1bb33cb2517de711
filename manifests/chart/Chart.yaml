apiVersion: v2
name: paasgate
description: An admission webhook for Paas tenancy and volume ownership
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: '>=1.30.0-0' # for ValidatingAdmissionPolicy
keywords: [admission-webhook, multi-tenancy, opr-paas, fsgroup]
