"""From text to tokens and syntax trees."""
