.DEFAULT_GOAL := help
TSX := node --import=tsx

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

node_modules/.installed: package-lock.json .taprc
	npm ci --ignore-scripts --no-audit --no-fund
	npx tap build
	@touch $@

.PHONY: tools
tools:
	@test/support/fetch-tools.sh .tools

.PHONY: build
build: node_modules/.installed ## Build dist/paasgate.js
	@npm run --silent build

.PHONY: demo
demo: build tools ## Show paasgate at work on a throw-away API server
	@$(TSX) test/demo/demo.ts

.PHONY: dev
dev: build tools ## Leave that API server and paasgate running, for your own kubectl
	@$(TSX) test/demo/dev.ts

.PHONY: lint
lint: node_modules/.installed ## Run ESLint, Prettier's check and the type check
	npm run --silent lint
	npm run --silent typecheck

.PHONY: test
test: lint build tools ## Run the lint, the type check and the tests; TESTS=path picks some
	npx tap $(TESTS)

.PHONY: bench-node-age
bench-node-age: build tools ## Time the restore of 5,000 Nodes; NODES=number changes that
	$(TSX) test/bench/node-age.ts

.PHONY: clean
clean: ## Remove all that was built or fetched
	rm -rf dist node_modules .tap .tools
