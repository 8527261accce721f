"""The figures of a study, and the one offline page that holds them."""
