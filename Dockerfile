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
# By default V8 lets the heap grow to several times what is alive. The first three flags keep it close.
# The last turns off a compiler tier that costs over 10 MiB and gains a server nothing.
ENTRYPOINT ["node", "--max-semi-space-size=4", "--heap-growing-percent=15", "--no-concurrent-array-buffer-sweeping", "--no-maglev", "/app/dist/paasgate.js"]
