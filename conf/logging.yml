# What `kedro run` and the command show, as plain lines on standard error.
# Set the kedro loggers to INFO to see every node run and every dataset load and save.
version: 1
disable_existing_loggers: false
handlers:
  console:
    class: logging.StreamHandler
    stream: ext://sys.stderr
loggers:
  kedro: {level: WARNING}
  kedro.pipeline: {level: CRITICAL} # would repeat each error
  kedro.runner: {level: CRITICAL}
  load_archetypes: {level: INFO}
root:
  handlers: [console]
