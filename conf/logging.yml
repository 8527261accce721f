# What `kedro run` shows. Set kedro.io to INFO to see each dataset load and save.
version: 1
disable_existing_loggers: false
handlers:
  rich:
    class: kedro.logging.RichHandler
    rich_tracebacks: true
    show_path: false
loggers:
  kedro: {level: INFO}
  kedro.io: {level: WARNING}
  kedro.pipeline: {level: WARNING}
  kedro.runner: {level: ERROR}
  load_archetypes: {level: INFO}
root:
  handlers: [rich]
