# docker build -f deploy/ui.Dockerfile -t headway-ui:0.1.0 .
ARG NODE_VERSION=24

FROM --platform=$BUILDPLATFORM node:${NODE_VERSION}-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts
RUN node tools/build/bundle.mjs packages/cli && node tools/build/page.mjs \
  && node tools/build/image-files.mjs ui /image

FROM gcr.io/distroless/nodejs${NODE_VERSION}-debian13:nonroot
COPY --from=build /image/ /
USER 65532:65532
ENTRYPOINT ["/nodejs/bin/node", "--max-old-space-size-percentage=75", "/app/bin/headway.mjs", "ui"]
