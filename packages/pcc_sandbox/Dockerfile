# The image of Docker boxes, built at first use. To change it, build your own and set DOCKER_IMAGE.
FROM node:22-bookworm-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        build-essential ca-certificates curl git jq openssh-client procps \
        python3 python3-pip python3-venv ripgrep zstd \
    && rm -rf /var/lib/apt/lists/*

RUN npm install --global @anthropic-ai/claude-code @openai/codex @google/gemini-cli \
    && npm cache clean --force

# Commands run as uid 1000, which the base image calls node.
RUN usermod --login box --home /home/box --move-home node

USER box
WORKDIR /work
