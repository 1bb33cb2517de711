# The build needs node, npm and a shell. The runtime needs only `node` on its PATH.
ARG BUILD_IMAGE=node:24-slim
ARG RUNTIME_IMAGE=node:24-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY .config/build.js .config/
COPY src src
# COPY keeps modes, and the image must run as any user whatever the checkout's umask was.
RUN npm run build && chmod -R a+rX dist

FROM ${RUNTIME_IMAGE}
LABEL org.opencontainers.image.title=paasgate
# A bundle, so it needs no node_modules.
COPY --from=build /src/dist /app/dist
# A number, so that kubelet can verify runAsNonRoot.
USER 65532:65532
EXPOSE 8443 8080
# By default V8 lets the heap grow to several times what is alive. docs/performance.md says what each flag is for.
ENTRYPOINT ["node", "--min-semi-space-size=4", "--max-semi-space-size=4", "--heap-growing-percent=15", "--no-allocation-site-pretenuring", "--no-concurrent-array-buffer-sweeping", "--no-maglev", "/app/dist/paasgate.js"]
