site_name: mirex-sms
use_directory_urls: false  # so that the built pages also open from disk
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false  # it would come from another host
  navigation_depth: 2

extra_css: [manual.css]

markdown_extensions:
  - mkdocs-click
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            show_if_no_docstring: true
            show_labels: false
            show_attribute_values: false  # most would be lines of code
            show_source: false
            show_bases: false
            members_order: source
            docstring_section_style: list
            filters: ["!^_"]

nav:
  - Home: index.md
  - tutorial.md
  - Search:
      - searching.md
      - recordings.md
      - find.md
      - collections.md
      - scale.md
      - cluster.md
      - site.md
      - library.md
  - Analyse:
      - families.md
      - style.md
  - Evaluate:
      - evaluation.md
      - experiments.md
      - grading.md
      - own-measure.md
      - fitting.md
      - mirex.md
  - Formats:
      - formats.md
      - runs.md
      - stored-files.md
      - api.md
  - Methods:
      - ranking.md
      - voices.md
      - methods/recordings.md
      - methods/find.md
      - methods/shortlist.md
      - methods/families.md
      - measures.md
      - grammars.md
      - methods/style.md
      - thesis.md
      - methods/metrics.md
  - Reference:
      - Commands: reference/commands.md
      - reference/library.md
      - reference/evaluation.md
      - reference/analysis.md
  - Project:
      - performance.md
      - data.md
      - architecture.md
