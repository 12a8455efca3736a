# `make docs` builds this with Zensical, the successor of Material for MkDocs.
site_name: Relica
exclude_docs: |
  *.py
  __pycache__

theme:
  font: false # The site fetches nothing from other hosts.
  features: [navigation.footer, navigation.indexes, navigation.tabs, content.code.copy]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }

extra_css: [style.css]

markdown_extensions:
  - tables
  - pymdownx.highlight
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
      - guides/developing.md
      - guides/market.md
      - guides/testing.md
      - guides/porting.md
      - guides/clients.md
      - guides/building.md
      - guides/deployment.md
      - guides/shipping.md
      - guides/databases.md
      - guides/support.md
      - guides/sign-in.md
      - guides/tickets.md
      - guides/cost.md
      - guides/load.md
  - Reference:
      - reference/rooms.md
      - reference/state.md
      - reference/prediction.md
      - reference/matchmaking.md
      - reference/simulations.md
      - reference/typed.md
      - reference/private.md
      - reference/big-numbers.md
      - reference/determinism.md
      - reference/durable.md
      - reference/trades.md
      - reference/messages.md
      - reference/leaderboards.md
      - reference/hosted.md
      - reference/lockstep.md
      - reference/client.md
      - reference/server.md
      - reference/accounts.md
      - reference/settings.md
      - reference/commands.md
      - reference/operator.md
      - reference/compatibility.md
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
      - games/hunt-balance.md
      - games/naval.md
      - games/lanes.md
