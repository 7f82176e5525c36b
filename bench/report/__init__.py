"""Turns Tilery's benchmark results and traces into pictures and summaries."""
