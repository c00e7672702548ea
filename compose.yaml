# docker compose up             the router, at http://127.0.0.1:8080/mcp
# docker compose up slack       the Slack workspace server, at http://127.0.0.1:3001/mcp
# docker compose up bot         the Slack bot
#
# Each service gets only the variables listed for it, from your shell or from .env. See docs/install.md.

x-service: &service
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  router:
    <<: *service
    command: [serve, --http, "0.0.0.0:8080"]
    ports: ["127.0.0.1:8080:8080"]
    environment: [SOCRATIC_SHELL_TOKEN]
    volumes: ["router:/data"]
    healthcheck:
      test: [CMD, node, --eval, "fetch('http://127.0.0.1:8080/healthz').then((reply) => process.exit(reply.ok ? 0 : 1))"]

  slack:
    <<: *service
    profiles: [slack]
    command: [slack, --transport, http]
    ports: ["127.0.0.1:3001:3001"]
    environment:
      - SLACK_MCP_SERVER_HOST=0.0.0.0
      - SLACK_MCP_SSE_API_KEY
      - SLACK_MCP_XOXP_TOKEN
      - SLACK_MCP_XOXC_TOKEN
      - SLACK_MCP_XOXD_TOKEN
      - SLACK_API_URL
    volumes: ["slack:/data"]

  bot:
    <<: *service
    profiles: [bot]
    entrypoint: [socratic-bot]
    command: []
    environment:
      - SLACK_BOT_TOKEN
      - SLACK_APP_TOKEN
      - SLACK_API_URL
      - ANTHROPIC_API_KEY
      - ANTHROPIC_BASE_URL
      - OPENAI_API_KEY
      - OPENAI_BASE_URL
      - OLLAMA_HOST
    volumes: ["bot:/data"]

volumes:
  router:
  slack:
  bot:
