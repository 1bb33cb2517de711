# The build needs node, npm and a shell. The runtime needs only `node` on its PATH.
ARG BUILD_IMAGE=node:24.16.0-slim
ARG RUNTIME_IMAGE=node:24.16.0-slim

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
# This variable and Node's flag each save memory. docs/performance.md has the figures.
ENV GLIBC_TUNABLES=glibc.malloc.mmap_threshold=30000:glibc.malloc.top_pad=0
ENTRYPOINT ["node", "--max-semi-space-size=4", "/app/dist/paasgate.js"]
