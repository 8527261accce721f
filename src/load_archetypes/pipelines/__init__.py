"""One Kedro pipeline for each stage of a study."""
