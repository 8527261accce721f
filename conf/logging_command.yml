# What the load-archetypes command shows: its own progress, as plain lines on standard error.
version: 1
disable_existing_loggers: false
handlers:
  console:
    class: logging.StreamHandler
    stream: ext://sys.stderr
loggers:
  kedro: {level: CRITICAL}
  load_archetypes: {level: INFO}
root:
  handlers: [console]
