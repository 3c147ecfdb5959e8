# One image for every service: docker run pawl serve worker
ARG BASE=node:26-slim

FROM ${BASE} AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN node scripts/build.js && npm prune --omit=dev --ignore-scripts

FROM ${BASE}
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/dist dist
# A new volume at /data takes its owner from this folder.
RUN ln -s /app/dist/apps/cli/main.js /usr/local/bin/pawl && mkdir /data && chown 1000:1000 /data
ENV NODE_ENV=production
USER 1000:1000
EXPOSE 7295
ENTRYPOINT ["pawl"]
CMD ["--help"]
