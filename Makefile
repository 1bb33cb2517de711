.DEFAULT_GOAL := help
TSX := node --import=tsx
# For programs that listen on every address.
PRIVATE_NETWORK := unshare --net --map-root-user sh -c 'ip link set lo up && exec "$$@"' sh

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

node_modules/.installed: package-lock.json .taprc
	npm ci --ignore-scripts --no-audit --no-fund
	npx tap build
	@touch $@

.PHONY: tools
tools:
	@test/support/fetch-tools.sh .tools

.PHONY: helm
helm:
	@test/support/fetch-helm.sh .tools

.PHONY: manifests
manifests: node_modules/.installed helm ## Write the kustomize folders and the values schema, from the chart
	@$(TSX) test/tools/manifests/main.ts

.PHONY: build
build: node_modules/.installed ## Build dist/paasgate.js
	@npm run --silent build

.PHONY: demo
demo: build tools ## Show paasgate at work on a throw-away API server
	@$(TSX) test/tools/demo/demo.ts

.PHONY: dev
dev: build tools ## Leave that API server and paasgate running, for your own kubectl
	@$(TSX) test/tools/demo/dev.ts

.PHONY: lint
lint: node_modules/.installed ## Run ESLint, Prettier's check and the type check
	npm run --silent typecheck & npm run --silent lint && wait $$!

.PHONY: test
test: lint build tools helm ## Run the lint, the type check and the tests; TESTS=path picks some
	npx tap $(TESTS)

.PHONY: test-stress
test-stress: build tools ## Run the bursts, floods and random histories
	npx tap test/e2e/*/*.stress.ts

.PHONY: bench
bench: build tools ## Time the webhook beside bare Fastify, GATEKEEPER and KYVERNO, and as the cluster grows
	$(if $(GATEKEEPER)$(KYVERNO),$(PRIVATE_NETWORK)) $(TSX) test/tools/bench/webhook/main.ts

.PHONY: bench-first-pods
bench-first-pods: build tools ## Send 2,000 first Pods through the API server, 500 at a time
	$(TSX) test/tools/bench/first-pods.ts

.PHONY: bench-quota
bench-quota: build tools ## Time creates under a shared quota, and other writes while the controller hangs
	$(TSX) test/tools/bench/quota/main.ts

.PHONY: bench-images
bench-images: build tools ## Time a review with and without an image look-up
	$(TSX) test/tools/bench/images.ts

.PHONY: bench-controller
bench-controller: build tools ## Time new namespaces beside bare writes, and a restart over 5,000
	$(TSX) test/tools/bench/controller.ts

.PHONY: bench-cli
bench-cli: build tools ## Time check, audit and tree on small and large inputs
	$(TSX) test/tools/bench/cli.ts

.PHONY: bench-tenancy
bench-tenancy: build tools ## Time batches of Paas objects, and a rival among 200 and 50,000 PaasNS
	$(TSX) test/tools/bench/tenancy.ts

.PHONY: bench-node-age
bench-node-age: build tools ## Time the restore of 5,000 Nodes; NODES=number changes that
	$(TSX) test/tools/bench/node-age.ts

.PHONY: test-monitoring
test-monitoring: build tools ## Test the alerts and the dashboard; needs prometheus and promtool
	npx tap test/e2e/monitoring/*alerts.ts test/e2e/monitoring/queries.ts

DATASTORE_TESTS := test/e2e/node-age*.test.ts test/e2e/faults/*.ts

.PHONY: test-etcd
test-etcd: build tools ## Run node-age's tests and the fault tests on the etcd at PAASGATE_ETCD
	$(if $(PAASGATE_ETCD),,$(error set PAASGATE_ETCD to the path of an etcd program))
	npx tap $(DATASTORE_TESTS) test/node-age/connection.test.ts

.PHONY: test-kine
test-kine: build tools ## Run them on the kine at PAASGATE_KINE, over SQLite
	$(if $(PAASGATE_KINE),,$(error set PAASGATE_KINE to the path of a kine program))
	npx tap $(DATASTORE_TESTS)

.PHONY: test-registry
test-registry: node_modules/.installed ## Test image look-ups on a real registry; needs root, buildah and docker-registry
	npx tap test/e2e/registry/distribution.ts

.PHONY: test-operator
test-operator: build tools ## Test beside the opr-paas at OPR_PAAS, whose source is at OPR_PAAS_SOURCE; needs Linux
	test/e2e/operator/run.sh npx tap test/e2e/operator/suite.ts

.PHONY: soak
soak: build tools ## Put two replicas under load and faults for ten minutes; MINUTES=number changes that
	$(TSX) test/tools/soak/soak.ts

.PHONY: test-package
test-package: node_modules/.installed tools ## Install the package from an archive and from git, and run it
	npx tap test/e2e/package/install.ts

.tools/node24/bin/node:
	"$$(command -v micromamba || echo conda)" create --yes --prefix $(CURDIR)/.tools/node24 --override-channels --channel conda-forge nodejs=24

.PHONY: test-node
test-node: build tools helm .tools/node24/bin/node ## Test the image and the manifests on a real kubelet; needs root
	test/e2e/node/sandbox/run.sh npx tap test/e2e/node/suite.ts

.PHONY: test-cert-manager
test-cert-manager: build tools helm .tools/node24/bin/node ## Test the chart with the cert-manager at CERT_MANAGER_BIN; needs root
	$(if $(and $(CERT_MANAGER_BIN),$(CERT_MANAGER_CRDS)),,$(error set CERT_MANAGER_BIN and CERT_MANAGER_CRDS: see docs/testing.md))
	test/e2e/node/sandbox/run.sh npx tap test/e2e/node/real-cert-manager.ts

IMAGE_FILE := manifests/image/kustomization.yaml
IMAGE := $(shell sed -n 's/^ *newName: //p' $(IMAGE_FILE)):$(shell sed -n 's/^ *newTag: //p' $(IMAGE_FILE) | tr -d "'")
IMAGE_TAG = $(or $(word 2,$(subst :, ,$(notdir $(IMAGE)))),latest)
CONTAINER_TOOL ?= docker

.PHONY: image
image: ## Build the image; IMAGE=name:tag names it, in the manifests too
	$(CONTAINER_TOOL) build --tag '$(IMAGE)' $(IMAGE_FLAGS) .
	@sed -i.old -e 's|newName: .*|newName: $(IMAGE:%:$(IMAGE_TAG)=%)|' -e "s|newTag: .*|newTag: '$(IMAGE_TAG)'|" $(IMAGE_FILE)
	@rm $(IMAGE_FILE).old

.PHONY: clean
clean: ## Remove all that was built or fetched
	rm -rf dist node_modules .tap .tools
