"""ERB templates, and the engine that renders the common kind without Ruby."""
