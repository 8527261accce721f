"""What each subcommand does. cli.py imports these only once the arguments are parsed."""
