"""What a clustering means in use: names, load profiles, attributes and labels for new meters."""
