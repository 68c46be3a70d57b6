# `mkdocs build` writes build/site, and `mkdocs serve` shows it. Neither needs a network.
site_name: evogym-search
site_dir: build/site
strict: true
use_directory_urls: false  # so that the pages also open from a disk
hooks: [docs/site/hooks.py]
watch: [README.md, evogym_search, physics/evogym_physics]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false  # which every page would fetch; Pygments colours the code instead
  navigation_depth: 3
extra_css: [docs/site/style.css]

markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., physics]
          options:
            extensions: [docs/site/comments.py]
            filters: public
            heading_level: 2
            members_order: [__all__, source]
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_labels: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            docstring_options:  # one entry may cover several arguments
              warn_missing_types: false
              warn_unknown_params: false

# Paths start at the checkout: see docs/site/hooks.py.
nav:
  - Home: README.md
  - Tutorial:
      - docs/tutorial/first-run.md
      - docs/tutorial/studio.md
  - How-to:
      - docs/how-to/search.md
      - docs/how-to/studio.md
      - docs/how-to/your-robot.md
      - docs/how-to/learning.md
      - docs/how-to/thousands.md
      - docs/how-to/sweeps.md
      - docs/how-to/gpu.md
      - docs/how-to/platforms.md
      - docs/how-to/paper.md
      - docs/how-to/transfer.md
      - docs/how-to/your-loop.md
      - docs/how-to/batch.md
      - docs/how-to/migration.md
      - docs/how-to/gymnasium.md
      - docs/how-to/states.md
      - docs/how-to/rendering.md
      - docs/how-to/gradients.md
      - docs/how-to/extend.md
  - Reference:
      - docs/reference/glossary.md
      - docs/reference/settings.md
      - docs/reference/methods.md
      - docs/reference/learning.md
      - docs/reference/run-folder.md
      - docs/reference/reports.md
      - docs/reference/figures.md
      - docs/reference/tasks.md
      - docs/reference/files.md
      - docs/reference/options.md
      - docs/reference/differences.md
      - docs/reference/performance.md
      - docs/reference/results.md
      - results/benchmark/README.md
      - docs/reference/api.md
  - Explanation:
      - docs/explanation/scores.md
      - docs/explanation/physics.md
      - docs/explanation/parity.md
