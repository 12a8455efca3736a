# `make docs` builds this with Zensical, the successor of Material for MkDocs.
site_name: Relica
exclude_docs: |
  *.py
  __pycache__

theme:
  font: false # The site fetches nothing from other hosts.
  features: [navigation.footer, navigation.indexes, navigation.sections, navigation.tabs, content.code.copy]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }

extra_css: [style.css]

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.snippets: { check_paths: true }
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - macros: { module_name: docs/macros, render_by_default: false, on_error_fail: true }
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/python_twins.py]
            filters: ["!^_"]
            members_order: source
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Start here:
      - index.md
      - tutorial.md
  - How-to guides:
      - Make a game:
          - guides/developing.md
          - guides/testing.md
          - guides/market.md
          - guides/porting.md
          - guides/clients.md
      - Make it fast:
          - guides/load.md
          - guides/building.md
      - Run a server:
          - guides/deployment.md
          - guides/shipping.md
          - guides/databases.md
          - guides/support.md
          - guides/sign-in.md
          - guides/tickets.md
  - Reference:
      - Plain rooms:
          - reference/rooms.md
          - reference/state.md
          - reference/prediction.md
          - reference/matchmaking.md
      - Game rules:
          - reference/simulations.md
          - reference/typed.md
          - reference/private.md
          - reference/big-numbers.md
          - reference/determinism.md
      - Durable games:
          - reference/durable.md
          - reference/trades.md
          - reference/messages.md
          - reference/leaderboards.md
      - Matches:
          - reference/hosted.md
          - reference/lockstep.md
      - Clients:
          - reference/client.md
          - reference/compatibility.md
      - Serving:
          - reference/server.md
          - reference/accounts.md
          - reference/settings.md
          - reference/commands.md
          - reference/operator.md
          - reference/load-tool.md
  - Python API:
      - api/index.md
      - api/server.md
      - api/rooms.md
      - api/schema.md
      - api/matchmaking.md
      - api/sim.md
      - api/durable.md
      - api/matches.md
      - api/accounts.md
      - api/testing.md
      - api/games.md
  - Explanation:
      - explanation/guarantee.md
      - explanation/sleep.md
      - explanation/cluster.md
      - explanation/performance.md
      - architecture.md
  - Bundled games:
      - games/index.md
      - games/hunt.md
      - games/hunt-api.md
      - games/hunt-content.md
      - games/naval.md
