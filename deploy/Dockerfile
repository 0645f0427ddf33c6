# docker build -f deploy/Dockerfile --build-arg OPERATOR=jobset -t headway-jobset-operator:0.1.0 .
ARG NODE_VERSION=24

# A bundle is the same on every processor, so nothing is emulated.
FROM --platform=$BUILDPLATFORM node:${NODE_VERSION}-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts
ARG OPERATOR
RUN node tools/build/bundle.mjs "packages/${OPERATOR:?name one with --build-arg}-operator" \
  && node tools/build/image-files.mjs "$OPERATOR" /image

FROM gcr.io/distroless/nodejs${NODE_VERSION}-debian13:nonroot
COPY --from=build /image/ /
# A number, so that a kubelet can tell that it is not root.
USER 65532:65532
# By default V8 stops at half of the container's memory limit, and at 2 GiB however high that is.
ENTRYPOINT ["/nodejs/bin/node", "--max-old-space-size-percentage=75", "/app/operator.mjs"]
