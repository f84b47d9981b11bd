"""The page that registers the app with GitHub, until that is done."""
